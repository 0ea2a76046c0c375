// compare.html: any two runs or machines, as the URL's `a` and `b` name them.
"use strict";

(async () => {
  const { make, state, units } = benchbook;
  const { table, columns } = benchbook.table;
  const place = document.querySelector("#compare");
  if (!place) return;
  const { runs, machines } = await benchbook.runs();
  let turn = 0;

  /** A side is a run's id, or `machine:NAME` for a machine's newest value of each series. */
  function side(name) {
    const machine = machines.find((each) => name === `machine:${each.name}`);
    if (machine) return { name, machine: machine.name, runs: machine.latest.map((at) => runs[at]) };
    const run = runs.find((each) => each.id === name);
    return run && { name, machine: run.machine, runs: [run], run };
  }

  async function results(of) {
    const found = (await Promise.all(of.runs.map((run) => benchbook.results(run.id)))).flat();
    return new Map(found.filter((row) => !row.failed).map((row) => [row.key, row]));
  }

  function chooser(key, chosen, both) {
    const choose = (name) => {
      state.set({ ...both, [key]: name });
      render(document.activeElement.getAttribute("aria-label"));
    };
    const select = (label, options, value, onchange) =>
      make(
        "select",
        {
          "aria-label": `${label} of ${key.toUpperCase()}`,
          onchange: (event) => onchange(event.target.value),
        },
        options.map(([each, text]) =>
          make("option", { value: each, selected: each === value ? "" : null }, text),
        ),
      );
    const own = runs.filter((run) => run.machine === chosen.machine).reverse();
    const named = own.map((run) => [
      run.id,
      [run.title, run.branch && `(${run.branch})`, run.message].filter(Boolean).join(" "),
    ]);
    return make(
      "fieldset",
      {},
      make("legend", {}, key.toUpperCase()),
      select(
        "Machine",
        machines.map(({ name }) => [name, name]),
        chosen.machine,
        (name) => choose(`machine:${name}`),
      ),
      select(
        "Run",
        [[`machine:${chosen.machine}`, "The newest value of each series"], ...named],
        chosen.name,
        choose,
      ),
      chosen.run && make("a", { href: chosen.run.url }, "Open this run"),
    );
  }

  function joined(a, b) {
    const rows = [...b.values()].map((row) => ({
      ...row,
      previous: a.get(row.key)?.value ?? NaN,
      absence: "only in B",
    }));
    const removed = [...a.values()].filter((row) => !b.has(row.key));
    return rows.concat(
      removed.map((row) => ({
        ...row,
        previous: row.value,
        value: NaN,
        verdict: "",
        absence: "only in A",
      })),
    );
  }

  function summary(rows) {
    const paired = rows.filter(
      (row) => row.value / row.previous > 0 && Number.isFinite(row.value / row.previous),
    );
    const whole = paired.filter((row) => !row.scope.length);
    const mean = ([counter, members]) => {
      const logs = members.reduce((sum, row) => sum + Math.log(row.value / row.previous), 0);
      return `${counter} ${units.change(1, Math.exp(logs / members.length))}`;
    };
    const means = [...Map.groupBy(whole.length ? whole : paired, (row) => row.counter)]
      .slice(0, 8)
      .map(mean);
    return means.length
      ? `Geometric mean of B over A: ${means.join(", ")}.`
      : "The two sides have no series in common.";
  }

  /** With nothing chosen: the newest run, and the last before it that measured the same. */
  async function before(b) {
    const earlier = runs
      .filter((run) => run.machine === b.machine && !run.branch && run.place < b.runs[0]?.place)
      .slice(-10)
      .reverse();
    const keys = await results(b);
    for (const run of earlier) {
      if ((await benchbook.results(run.id)).some((row) => keys.has(row.key))) return side(run.id);
    }
    return b;
  }

  async function render(focused) {
    const mine = ++turn;
    place.setAttribute("aria-busy", true);
    const b = side(state.get("b")) ?? side(runs.at(-1).id);
    const a = side(state.get("a")) ?? (await before(b));
    const rows = joined(...(await Promise.all([results(a), results(b)])));
    if (mine !== turn) return;
    const both = { a: a.name, b: b.name };
    const lost = ["a", "b"].filter((key) => state.get(key) && !side(state.get(key)));
    const shown = [
      columns.benchmark,
      columns.counter,
      columns.value("A", "previous"),
      columns.value("B", "value"),
      columns.change,
      columns.verdict("B against its history"),
    ];
    place.replaceChildren(
      make("div", { class: "sides" }, chooser("a", a, both), chooser("b", b, both)),
      ...lost.map((key) =>
        make(
          "p",
          { role: "alert", class: "was" },
          `This site has no ${state.get(key)}, so ${key.toUpperCase()} is another run.`,
        ),
      ),
      make("p", {}, summary(rows)),
      benchbook.scopes(rows),
      make("h2", {}, "Results"),
      rows.length ? table(rows, shown) : "",
    );
    place.querySelector("table.results")?.classList.add("pairs");
    if (focused) place.querySelector(`[aria-label="${focused}"]`).focus();
    place.setAttribute("aria-busy", false);
  }

  await render();
})();

// compare.html: any two runs or machines, as the URL's `a` and `b` name them.
"use strict";

(async () => {
  const { make, state, units } = benchbook;
  const { table, columns } = benchbook.table;
  const place = document.querySelector("#compare");
  if (!place) return;
  const { runs, machines } = await benchbook.runs();
  const LOOK_BACK = 30;
  let turn = 0;
  let sides;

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

  /** The side that stays is written too, or its default would follow the other. */
  function choose(changes) {
    state.set(Object.assign(sides, changes));
    render(document.activeElement.getAttribute("aria-label"));
  }

  function chooser(key, chosen) {
    const pick = (name) => choose({ [key]: name });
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
        (name) => pick(`machine:${name}`),
      ),
      select(
        "Run",
        [[`machine:${chosen.machine}`, "The newest value of each series"], ...named],
        chosen.name,
        pick,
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

  /** With no A chosen: the last main-branch run that measured the same, at another commit if any. */
  async function before(b) {
    const [first] = b.runs;
    const earlier = runs
      .filter((run) => run.machine === b.machine && !run.branch && run.place < first?.place)
      .reverse();
    const elsewhere = earlier.filter((run) => run.commit !== first.commit);
    const keys = await results(b);
    for (const run of [...elsewhere.slice(0, LOOK_BACK), ...earlier.slice(0, LOOK_BACK)]) {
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
    sides = { a: a.name, b: b.name };
    const lost = ["a", "b"].filter((key) => state.get(key) && !side(state.get(key)));
    const onclick = () => choose({ a: sides.b, b: sides.a });
    const swap = make("button", { type: "button", "aria-label": "Swap A and B", onclick }, "Swap");
    const shown = [
      columns.benchmark,
      columns.counter,
      columns.value("A", "previous"),
      columns.value("B", "value"),
      columns.change,
      columns.verdict("B against its history"),
    ];
    place.replaceChildren(
      make("div", { class: "sides" }, chooser("a", a), chooser("b", b)),
      ...lost.map((key) =>
        make(
          "p",
          { role: "alert", class: "was" },
          `This site has no ${state.get(key)}, so ${key.toUpperCase()} is another run.`,
        ),
      ),
      make("p", {}, a.name === b.name ? "A and B are the same." : [summary(rows), " ", swap]),
      benchbook.scopes(rows, ["B", "A"]),
      make("h2", {}, "Results"),
      rows.length ? table(rows, shown) : "",
    );
    place.querySelector("table.results")?.classList.add("pairs");
    if (focused) place.querySelector(`[aria-label="${focused}"]`)?.focus();
    place.setAttribute("aria-busy", false);
  }

  await render();
})();

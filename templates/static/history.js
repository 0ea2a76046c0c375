// A benchmark's page: it swaps the plain charts for interactive ones, which follow the URL.
"use strict";

(async () => {
  const { make, root, state, plot, curves } = benchbook;
  const OTHERS_AT_FIRST = 5;
  const HINT =
    "Drag to zoom. Click a point to open its run, or shift-click to make it the baseline. ▲▼ mark steps.";
  const section = document.querySelector("#history");
  const [family, book] = await Promise.all([benchbook.data(), benchbook.runs()]);
  const model = benchbook.lines(
    { ...family, counters: await benchbook.labelled(family.counters) },
    book,
  );
  const [controls, plots] = [make("div"), make("div", { class: "plots" })];
  let turn = 0;

  /** `pin` writes the choices so far into the URL, since the anchor will no longer make them. */
  function update(changes, pin = false) {
    const chosen = [...model.view().choices].map(([facet, each]) => [
      facet.key,
      each.values.length > 1 ? each.chosen : null,
    ]);
    state.set({ ...(pin ? Object.fromEntries(chosen) : {}), ...changes }, pin ? "" : location.hash);
    return render();
  }

  async function download(view) {
    // A spreadsheet would run a name that looks like a formula.
    const cell = (text) =>
      `"${String(text ?? "")
        .replace(/^[=+\-@\t\r]/, "'$&")
        .replaceAll('"', '""')}"`;
    const figure = (number) => (Number.isFinite(number) ? Number(number.toPrecision(7)) : "");
    const row = ({ member, scope, counter, machine }, { run, value, low, high }) => [
      [member.name, scope, counter.name, counter.unit, machine, run.commit, run.branch].map(cell),
      [new Date(run.date * 1000).toISOString(), value, figure(low), figure(high)],
    ];
    const lines = await model.fill(view.counters.flatMap(view.of));
    const rows = lines.flatMap((line) => curves.shownPoints(line).map((point) => row(line, point)));
    const text = [
      "benchmark,scope,counter,unit,machine,commit,branch,date,value,low,high",
      ...rows,
      "",
    ].join("\n");
    const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
    make("a", { href, download: `${benchbook.token(benchbook.page)}.csv` }).click();
  }

  function onpick(run, event) {
    if (event.shiftKey) update({ baseline: run.id });
    else if (event.ctrlKey || event.metaKey) open(run.url);
    else location.assign(run.url);
  }

  function zoom({ runs, x }, from, to) {
    const inside = runs.filter((run) => x(run) >= from && x(run) <= to);
    if (inside.length > 1) update({ from: inside[0].id, to: inside.at(-1).id });
  }

  function figure(view, counter, axis) {
    const lines = view.of(counter);
    const label = (line) => model.label(line, lines, view.against);
    const chart = view.against
      ? curves.againstParameter(lines, label, view.against)
      : curves.overRuns(lines, label, axis);
    const caption = make(
      "figcaption",
      {},
      make("a", { href: `${root}counters/${counter.token}.html` }, counter.label),
      lines[0].better !== "unknown" && make("small", {}, `${lines[0].better} is better`),
    );
    const events = { onpick, onzoom: !view.against && ((from, to) => zoom(axis, from, to)) };
    const element = benchbook.interactive(
      `History of ${counter.label}`,
      { ...chart, log: isLog(lines, axis) },
      events,
    );
    if (counter !== view.counter) return make("figure", {}, caption, element);
    const more = view.hidden > 0 && `and ${view.hidden} more: narrow the choice to see them`;
    const legend = make("p", { class: "legend" }, chart.curves.map(plot.key), more);
    return make(
      "figure",
      {},
      caption,
      element,
      legend,
      !view.against && make("p", { class: "why" }, HINT),
    );
  }

  /** Unless the URL says, lines that lie far apart get a log scale, or they would flatten each other. */
  function isLog(lines, { baseline }) {
    const values = lines.map((line) => line.latest);
    const apart = Math.min(...values) > 0 && Math.max(...values) > 10 * Math.min(...values);
    return state.get("y") ? state.get("y") === "log" : apart && !baseline;
  }

  /** Everything is made anew, so the focus goes to its like, or to whatever took its place. */
  function keepFocus() {
    const stops = () => [...section.querySelectorAll("a, button, input, select, .plot")];
    const { activeElement: old } = document;
    const position = stops().indexOf(old);
    return () => {
      if (position < 0) return;
      const like = stops().find((each) =>
        old.name ? each.name === old.name : each.ariaLabel && each.ariaLabel === old.ariaLabel,
      );
      (like ?? stops()[position])?.focus({ preventScroll: true });
    };
  }

  async function render() {
    const mine = ++turn;
    section.setAttribute("aria-busy", true);
    const view = model.view();
    const others = view.counters.filter((each) => each !== view.counter);
    const counters = [view.counter, ...others].filter((each) => view.of(each).length);
    const shown =
      state.get("counters") === "all" ? counters : counters.slice(0, 1 + OTHERS_AT_FIRST);
    const lines = view.against ? [] : await model.fill(shown.flatMap(view.of));
    if (mine !== turn) return;
    const branches = [
      ...new Set(lines.flatMap((line) => line.points.map((point) => point.run.branch)).reverse()),
    ];
    // A benchmark that has only run on a branch would show nothing.
    if (branches.length && !branches.includes(null) && !state.get("branch"))
      state.set({ branch: branches[0] });
    const axis = curves.axis(lines, book);
    const refocus = keepFocus();
    controls.replaceChildren(
      ...benchbook.controls(view, {
        lines,
        axis,
        update,
        facets: model.facets,
        log: isLog(view.of(view.counter), axis),
        branches: branches.filter(Boolean),
        download: () => download(view),
      }),
    );
    const onclick = () => update({ counters: "all" });
    const more = make(
      "p",
      {},
      make("button", { type: "button", onclick }, `Show all ${counters.length} counters`),
    );
    plots.replaceChildren(...shown.map((counter) => figure(view, counter, axis)));
    if (counters.length > shown.length) plots.append(more);
    if (!counters.length) plots.append("Nothing was measured with these choices.");
    refocus();
    section.setAttribute("aria-busy", false);
  }

  /** An anchor names one benchmark of the family, which is best seen in the chart. */
  async function follow() {
    await render();
    if (location.hash.startsWith("#b-")) scrollTo(0, 0);
  }

  section.replaceChildren(controls, plots);
  addEventListener("hashchange", follow);
  await follow();
})();

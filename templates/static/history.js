// A benchmark's page: it swaps the plain charts for interactive ones, which follow the URL.
"use strict";

(async () => {
  const { make, root, state, plot, curves } = benchbook;
  const OTHERS_AT_FIRST = 5;
  const HINT =
    "Drag to zoom, click a point to open its run, or shift-click to make it the baseline. ▲▼ mark steps.";
  const section = document.querySelector("#history");
  const [family, book] = await Promise.all([
    benchbook.data(),
    benchbook.runs(),
    benchbook.load("static/plotly.min.js"),
  ]);
  const model = benchbook.lines(family, book);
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
    const cell = (text) =>
      `"${String(text ?? "")
        .replace(/^[=+\-@\t\r]/, "'$&")
        .replaceAll('"', '""')}"`;
    const figure = (number) => (Number.isFinite(number) ? Number(number.toPrecision(7)) : "");
    const rows = (await model.fill(view.counters.flatMap(view.of))).flatMap((line) =>
      line.points
        .filter(curves.isShown)
        .map(({ run, value, low, high }) =>
          [
            ...[
              line.member.name,
              line.scope,
              line.counter.name,
              line.counter.unit,
              line.machine,
              run.commit,
              run.branch,
            ].map(cell),
            new Date(run.date * 1000).toISOString(),
            value,
            figure(low),
            figure(high),
          ].join(","),
        ),
    );
    const text = `benchmark,scope,counter,unit,machine,commit,branch,date,value,low,high\n${rows.join("\n")}\n`;
    const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
    make("a", { href, download: benchbook.page.replace(/.*\/|\.html$/g, "") + ".csv" }).click();
  }

  function listen(element, axis) {
    element.on("plotly_click", ({ points: [hit], event }) => {
      const { run } = hit.data.points[hit.pointIndex];
      if (run && event.shiftKey) update({ baseline: run.id });
      else if (run) location.assign(run.url);
    });
    element.on("plotly_relayout", (change) => {
      // On an axis of dates, plotly answers in text with no zone.
      const end = (key) =>
        typeof change[key] === "string"
          ? Date.parse(`${change[key].replace(" ", "T")}${change[key].includes(":") ? "Z" : ""}`)
          : Number(change[key].toFixed(1));
      if ("xaxis.range[0]" in change)
        update({ from: end("xaxis.range[0]"), to: end("xaxis.range[1]") });
      else if (change["xaxis.autorange"] && axis.range) update({ from: null, to: null });
    });
  }

  /** The arrow keys do what the pointer does: left and right along a curve, up and down across. */
  function keys(drawn, readout) {
    let [curve, back] = [0, -1];
    return (event) => {
      const [across, along] = {
        ArrowUp: [-1, 0],
        ArrowDown: [1, 0],
        ArrowLeft: [0, 1],
        ArrowRight: [0, -1],
      }[event.key] ?? [0, 0];
      if (!drawn.length || !(across || along || event.key === "Enter")) return;
      event.preventDefault();
      curve = (curve + across + drawn.length) % drawn.length;
      const { points } = drawn[curve];
      back = Math.min(Math.max(back + along, 0), points.length - 1);
      const point = points.at(-1 - back);
      readout.textContent = point?.lines.join(" · ") ?? "";
      if (event.key === "Enter" && point?.run) location.assign(point.run.url);
    };
  }

  function figure(view, counter, axis, log) {
    const lines = view.of(counter);
    const label = (line) => model.label(line, lines, view.against);
    const chart = view.against
      ? curves.againstParameter(lines, label, view.against)
      : { ...axis, ...curves.overRuns(lines, label, axis) };
    const first = counter === view.counter;
    const readout = make(
      "p",
      { class: "readout", "aria-live": "polite" },
      first && !view.against && HINT,
    );
    const name = `History of ${counter.name}. The arrow keys read its points, and Enter opens a run.`;
    const element = make("div", {
      class: "plot",
      tabindex: 0,
      role: "application",
      "aria-label": name,
      onkeydown: keys(chart.curves, readout),
    });
    const caption = make(
      "figcaption",
      {},
      make("a", { href: `${root}counters/${counter.token}.html` }, counter.name),
      lines[0].better !== "unknown" && make("small", {}, `${lines[0].better} is better`),
    );
    const legend =
      first &&
      make(
        "p",
        { class: "legend" },
        chart.curves.map(plot.key),
        view.hidden > 0 && `and ${view.hidden} more: narrow the choice to see them`,
      );
    const draw = async () => {
      await plot.draw(element, chart.curves, { ...chart, log });
      listen(element, axis);
    };
    return { draw, element: make("figure", {}, caption, legend, element, readout) };
  }

  /** Lines that lie far apart would flatten each other. */
  function isLog(lines) {
    const values = lines.map((line) => line.latest);
    const apart = Math.min(...values) > 0 && Math.max(...values) > 10 * Math.min(...values);
    return state.get("y") ? state.get("y") === "log" : apart && !state.get("baseline");
  }

  async function render() {
    const mine = ++turn;
    section.setAttribute("aria-busy", true);
    const view = model.view();
    const counters = [
      view.counter,
      ...view.counters.filter((each) => each !== view.counter),
    ].filter((each) => view.of(each).length);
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
    const axis = curves.axis(lines, section.clientWidth);
    const log = isLog(view.of(view.counter));
    const focused = controls.contains(document.activeElement) && document.activeElement.name;
    const context = {
      lines,
      axis,
      log,
      update,
      facets: model.facets,
      branches: branches.filter(Boolean),
      download: () => download(view),
    };
    controls.replaceChildren(...benchbook.controls(view, context));
    [...controls.querySelectorAll("[name]")].find((each) => each.name === focused)?.focus();
    const figures = shown.map((counter) => figure(view, counter, axis, log));
    const more =
      counters.length > shown.length &&
      make(
        "p",
        {},
        make(
          "button",
          { type: "button", onclick: () => update({ counters: "all" }) },
          `Show all ${counters.length} counters`,
        ),
      );
    plots.querySelectorAll(".js-plotly-plot").forEach((each) => Plotly.purge(each));
    plots.replaceChildren(
      ...figures.map((each) => each.element),
      more || (figures.length ? "" : "Nothing was measured with these choices."),
    );
    for (const each of figures) {
      if (mine !== turn) return;
      await each.draw();
      await new Promise((resolve) => setTimeout(resolve)); // Let the first chart show, and take clicks.
    }
    if (mine === turn) section.setAttribute("aria-busy", false);
  }

  /** An anchor names one benchmark of the family, which is best seen in the chart. */
  async function follow() {
    if (location.hash.startsWith("#b-")) scrollTo(0, 0);
    await render();
  }

  section.replaceChildren(controls, plots);
  document.addEventListener("theme", render);
  addEventListener("hashchange", follow);
  await follow();
})();

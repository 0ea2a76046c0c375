// How a measurement's samples are spread: a strip in its row, which opens into a larger picture.
"use strict";

benchbook.samples = (() => {
  const { make, units } = benchbook;
  const DOTS_UP_TO = 20;
  const BINS = 24;

  /** A few samples are dots, and many a histogram. The scale spans at least a tenth of the value. */
  function shapes(ordered, width, height) {
    const [low, high] = [ordered[0], ordered.at(-1)];
    const span = Math.max(high - low, Math.abs(high) * 0.1) || 1;
    const share = (sample) => 0.5 + (sample - (low + high) / 2) / span;
    const x = (fraction) => 4 + fraction * (width - 8);
    const axis = make("path", { d: `M0 ${height}H${width}` });
    if (ordered.length <= DOTS_UP_TO) {
      return [
        axis,
        ordered.map((each) =>
          make("circle", {
            cx: x(share(each)),
            cy: height / 2,
            r: Math.min(height / 6, 4),
            opacity: 0.6,
          }),
        ),
      ];
    }
    const bins = Map.groupBy(ordered, (each) => Math.min(Math.floor(share(each) * BINS), BINS - 1));
    const tallest = Math.max(...[...bins.values()].map((each) => each.length));
    const bar = ([bin, { length }]) => {
      const tall = Math.max((height * length) / tallest, 1);
      return make("rect", {
        x: x(bin / BINS),
        y: height - tall,
        width: width / BINS - 1,
        height: tall,
      });
    };
    return [axis, [...bins].map(bar)];
  }

  function picture(ordered, width, height) {
    return make(
      "svg",
      { class: "samples", width, height: height + 1, "aria-hidden": true },
      shapes(ordered, width, height),
    );
  }

  function cell(row) {
    const ordered = [...row.samples].filter(Number.isFinite).sort((a, b) => a - b);
    if (ordered.length < 2) return row.count || "";
    const at = (share) => {
      const rank = share * (ordered.length - 1);
      return units.value((ordered[Math.floor(rank)] + ordered[Math.ceil(rank)]) / 2, row.unit);
    };
    const summary = `least ${at(0)}, median ${at(0.5)}, most ${at(1)}`;
    let opened;

    function toggle({ currentTarget: button }) {
      opened ??= make(
        "tr",
        { hidden: "" },
        make("td", { colspan: 8 }, picture(ordered, 340, 64), make("p", { class: "why" }, summary)),
      );
      button.closest("tr").after(opened);
      opened.hidden = !opened.hidden;
      button.setAttribute("aria-expanded", !opened.hidden);
    }

    const label = `${row.count} samples: ${summary}`;
    const attributes = {
      type: "button",
      class: "strip",
      title: summary,
      "aria-label": label,
      "aria-expanded": false,
      onclick: toggle,
    };
    return make("button", attributes, picture(ordered, 72, 14), ` ${row.count}`);
  }

  return { cell };
})();

// Drawing curves as SVG. A curve has a label, a colour, a dash, and points with an x and a y.
"use strict";

benchbook.plot = (() => {
  const { make, scales } = benchbook;
  const DASHES = ["", "6 3", "2 2", "8 2 2 2"];
  // A shape for each colour, so that colour is never all that tells lines apart.
  const SHAPES = [
    "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "m-2.7-2.7h5.4v5.4h-5.4z",
    "m0-4l4 4l-4 4l-4-4z",
    "m-1-4h2v3h3v2h-3v3h-2v-3h-3v-2h3z",
    "m-3-3h6l-6 6h6z",
  ];
  const RISE = "m0-7l6.5 11h-13z";
  const FALL = "m0 7l6.5-11h-13z";
  const MARKED_UP_TO = 60;
  const MARGIN = { top: 22, right: 10, bottom: 24 };
  let charts = 0;

  const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
  const shapeOf = ({ branch, colour }) => SHAPES[branch ? 2 : colour % SHAPES.length];
  const dashOf = ({ branch, dash }) => DASHES[branch ? 2 : dash % DASHES.length];
  const classOf = ({ branch, colour }) => `c${colour} curve${branch ? " other" : ""}`;

  function key(curve) {
    const line = make("path", { class: "line", d: "M0 5H24", "stroke-dasharray": dashOf(curve) });
    const point = make("path", { class: "point", d: `M12 5${shapeOf(curve)}` });
    const attributes = { class: classOf(curve), width: 24, height: 10, "aria-hidden": true };
    return make("span", { class: "key" }, make("svg", attributes, line, point), curve.label);
  }

  /** The lowest and the highest point in each column of pixels, which draw the same outline. */
  function thinned(points, x) {
    const columns = Map.groupBy(points, (point) => Math.round(x(point.x)));
    return [...columns.values()].flatMap((column) => {
      if (column.length < 3) return column;
      const low = column.reduce((a, b) => (b.y < a.y ? b : a));
      const high = column.reduce((a, b) => (b.y > a.y ? b : a));
      return column.filter((point) => point === low || point === high || point.fresh);
    });
  }

  function layers(curve, { x, y, range, isAlone }) {
    const at = (point, value = point.y) => `${x(point.x).toFixed(1)} ${y(value).toFixed(1)}`;
    // One more on each side lets the line run to the edges.
    const first = Math.max(curve.points.findIndex((point) => point.x >= range[0]) - 1, 0);
    const last = curve.points.findLastIndex((point) => point.x <= range[1]) + 1;
    const near = curve.points.slice(first, last + 1).filter((point) => Number.isFinite(y(point.y)));
    const points = thinned(near, x);
    const joint = (point, index) => {
      if (!index || point.fresh) return `M${at(point)}`;
      return `${curve.stepped ? `H${x(point.x).toFixed(1)}` : ""}L${at(point)}`;
    };
    const edge = (side) => (point) =>
      at(point, Number.isFinite(y(point[side])) ? point[side] : point.y);
    const outline = [...points.map(edge("high")), ...points.toReversed().map(edge("low"))];
    // A dense line has a few marks to tell it from others. Alone, they would seem to mean something.
    const isMarked = (index) =>
      points.length <= MARKED_UP_TO || (!isAlone && index % Math.ceil(points.length / 8) === 0);
    const marked = points.filter((point, index) => isMarked(index) || point.fresh);
    const triangle = ({ step, ...point }) =>
      make("path", {
        class: `step ${step.verdict}`,
        d: `M${at(point)}${step.size[0] === "-" ? FALL : RISE}`,
      });
    const width = points.length > 200 ? 1 : 1.5;
    return {
      band:
        points.some((point) => point.high > point.low) &&
        make("path", { class: `band c${curve.colour}`, d: `M${outline.join("L")}z` }),
      line: make(
        "g",
        { class: classOf(curve) },
        make("path", {
          class: "line",
          d: points.map(joint).join(""),
          "stroke-dasharray": dashOf(curve),
          "stroke-width": width,
        }),
        marked.map((point) =>
          make("path", { class: "point", d: `M${at(point)}${shapeOf(curve)}` }),
        ),
      ),
      steps: near.filter((point) => point.step).map(triangle),
    };
  }

  /** Draw a chart to fit an element. Gives its scales, and the points that can be seen. */
  function draw(element, { curves, range, ticks, logX, log, unit, title, notes = [] }) {
    const { clientWidth: width, clientHeight: height } = element;
    const isSeen = (point) =>
      point.x >= range[0] &&
      point.x <= range[1] &&
      Number.isFinite(point.y) &&
      !(log && point.y <= 0);
    const seen = curves.map((curve) => curve.points.filter(isSeen));
    // It fits the values and not their bands, which one wild run would stretch.
    const heights = scales.fitted(
      seen.flat().map((point) => point.y),
      log,
    );
    const levels = scales.figures(heights, Math.floor(height / 34), log);
    const left = 14 + 7.5 * Math.max(4, ...levels.map(([, label]) => label.length));
    const [right, top, bottom] = [
      width - MARGIN.right,
      MARGIN.top,
      height - MARGIN.bottom - (title ? 16 : 0),
    ];
    const [x, y] = [
      scales.scale(range, [left, right], logX),
      scales.scale(heights, [bottom, top], log),
    ];
    const drawn = curves.map((curve) =>
      layers(curve, { x, y, range, isAlone: curves.length === 1 }),
    );
    const text = (kind, across, down, anchor, words) =>
      make("text", { class: kind, x: across, y: down, "text-anchor": anchor }, words);
    const tick = ([value, label]) => [
      make("path", { class: "grid", d: `M${x(value)} ${bottom}v5` }),
      text("x", Math.min(x(value), width - 3.8 * label.length), bottom + 18, "middle", label),
    ];
    const level = ([value, label]) => [
      make("path", { class: "grid", d: `M${left} ${y(value)}H${right}` }),
      text("y", left - 6, y(value) + 4, "end", label),
    ];
    // A mark whose label would overlap an earlier one is a short tick, until zooming makes room.
    const taken = [[0, 6.5 * clipped(unit, 60).length]];
    const note = ({ x: value, text: words, mark }) => {
      const half = 3.3 * mark.length;
      const middle = Math.max(Math.min(x(value), width - half), taken[0][1] + half);
      const isCrowded = taken.some(([from, to]) => middle - half < to && middle + half > from);
      if (!isCrowded) taken.push([middle - half - 3, middle + half + 3]);
      return make(
        "g",
        { class: "mark" },
        make("title", {}, words),
        make("path", { d: `M${x(value)} ${top}V${isCrowded ? top + 6 : bottom}` }),
        !isCrowded && text(null, middle, top - 5, "middle", mark),
      );
    };
    const id = `inside-${++charts}`;
    const inside = make(
      "clipPath",
      { id },
      make("rect", { x: left, y: top - 2, width: right - left, height: bottom - top + 4 }),
    );
    element.replaceChildren(
      make(
        "svg",
        { width, height, "aria-hidden": true },
        inside,
        text("unit", 0, 11, "start", clipped(unit, 60)),
        title && text("title", (left + right) / 2, height - 3, "middle", clipped(title, 60)),
        levels.map(level),
        make("path", { class: "grid", d: `M${left} ${bottom}H${right}` }),
        ticks(Math.max(Math.floor((right - left) / 110), 2)).map(tick),
        notes.filter((each) => each.x >= range[0] && each.x <= range[1]).map(note),
        make(
          "g",
          { "clip-path": `url(#${id})` },
          ["band", "line", "steps"].map((layer) => drawn.map((each) => each[layer])),
        ),
      ),
    );
    return { x, y, seen };
  }

  return { draw, key, clipped };
})();

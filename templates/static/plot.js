// Drawing curves with plotly. A curve is a label, a look, and points with x, y, a text and a run.
"use strict";

benchbook.plot = (() => {
  const { make } = benchbook;
  const DASHES = [
    ["solid", ""],
    ["6px,3px", "6 3"],
    ["2px,2px", "2 2"],
    ["8px,2px,2px,2px", "8 2 2 2"],
  ];
  const SYMBOLS = [
    "circle",
    "square",
    "diamond",
    "cross",
    "x",
    "pentagon",
    "star",
    "hexagon",
    "hourglass",
    "bowtie",
  ];
  const GLYPHS = "●■◆✚✖⬟★⬢⧗⧓";
  const MARKED_UP_TO = 60;

  // plotly reads a few HTML tags in its labels.
  const inert = (text) => String(text).replace(/[&<>]/g, (each) => `&#${each.charCodeAt(0)};`);
  const clipped = (text, most = 90) =>
    inert(text.length > most ? `${text.slice(0, most - 1)}…` : text);

  /** A colour of the stylesheet, as the current theme has it. */
  function colour(variable, kind = "") {
    const probe = document.body.appendChild(
      make("span", { class: kind, style: `color: var(--${variable})`, hidden: "" }),
    );
    const { color } = getComputedStyle(probe);
    probe.remove();
    return color;
  }

  function key({ label, colour: number, dash, branch }) {
    const stroke = make("path", {
      d: "M0 5H22",
      "stroke-dasharray": DASHES[branch ? 2 : dash % DASHES.length][1],
    });
    const glyph = make(
      "text",
      { x: 11, y: 8.5, "text-anchor": "middle", "font-size": 10, stroke: "none", fill: "var(--c)" },
      branch ? "◇" : GLYPHS[number],
    );
    return make(
      "span",
      { class: `key c${number}` },
      make("svg", { width: 22, height: 10, "aria-hidden": true }, stroke, glyph),
      label,
    );
  }

  function band(points, color) {
    const edge = (side, from) =>
      from.map((point) => (Number.isFinite(point[side]) ? point[side] : point.y));
    const back = points.toReversed();
    return {
      x: [...points, ...back].map((point) => point.x),
      y: [...edge("high", points), ...edge("low", back)],
      fill: "toself",
      fillcolor: color.replace("rgb(", "rgba(").replace(")", ", 0.16)"),
      mode: "none",
      hoverinfo: "skip",
    };
  }

  function traces(curve, range) {
    const color = colour("c", `c${curve.colour}`);
    const visible = curve.points.filter(
      (point) => !range || (point.x >= range[0] && point.x <= range[1]),
    ).length;
    // Where the benchmark itself is new, the line breaks.
    const points = curve.points.flatMap((point) =>
      point.fresh ? [{ x: point.x, y: null }, point] : [point],
    );
    const every = Math.ceil(visible / 8);
    const sparse = points.map((point, index) => (index % every && !point.fresh ? 0 : 6));
    const line = {
      x: points.map((point) => point.x),
      y: points.map((point) => point.y),
      points,
      hovertext: points.map((point) =>
        (point.lines ?? []).map((text) => clipped(text)).join("<br>"),
      ),
      hoverinfo: "text",
      mode: "lines+markers",
      line: {
        color,
        width: visible > 200 ? 1 : 1.5,
        dash: DASHES[curve.branch ? 2 : curve.dash % DASHES.length][0],
        shape: curve.stepped ? "hv" : "linear",
      },
      marker: {
        color,
        opacity: 1,
        line: { width: curve.branch ? 1.5 : 0 },
        symbol: curve.branch ? "diamond-open" : SYMBOLS[curve.colour],
        size: visible > MARKED_UP_TO ? sparse : curve.branch ? 9 : 6,
      },
    };
    const steps = curve.points.filter((point) => point.step);
    const marks = {
      x: steps.map((point) => point.x),
      y: steps.map((point) => point.y),
      mode: "markers",
      hoverinfo: "skip",
      marker: {
        size: 13,
        line: { width: 1, color: colour("page") },
        symbol: steps.map((point) =>
          point.step.size.startsWith("-") ? "triangle-down" : "triangle-up",
        ),
        color: steps.map((point) =>
          colour(point.step.verdict === "different" ? "quiet" : point.step.verdict),
        ),
      },
    };
    const spread = !curve.branch && curve.points.some((point) => point.high > point.low);
    return {
      below: spread ? [band(curve.points, color)] : [],
      line: [line],
      above: steps.length ? [marks] : [],
    };
  }

  /** Fit the values within the zoom, and not their bands, which one wild run would stretch. */
  function heights(curves, range, log) {
    let [low, high] = [Infinity, -Infinity];
    for (const { x, y } of curves.flatMap((curve) => curve.points)) {
      if ((range && (x < range[0] || x > range[1])) || !Number.isFinite(y) || (log && y <= 0))
        continue;
      [low, high] = [Math.min(low, y), Math.max(high, y)];
    }
    if (low > high) return undefined;
    const [from, to] = log ? [Math.log10(low), Math.log10(high)] : [low, high];
    const margin =
      Math.max((to - from) * 0.08, log ? 0.01 : Math.abs(to) * (from === to ? 0.1 : 1e-7)) || 1;
    return [!log && from >= 0 ? Math.max(from - margin, -margin / 4) : from - margin, to + margin];
  }

  function draw(element, curves, { xaxis, range, log, unit, notes = [] }) {
    const [quiet, rule, page] = ["quiet", "rule", "page"].map((name) => colour(name));
    const drawn = curves.map((curve) => traces(curve, range));
    const axis = { gridcolor: rule, zeroline: false, linecolor: rule };
    const fitted = heights(curves, range, log);
    const decades = log && fitted && fitted[1] - fitted[0];
    const layout = {
      margin: { l: 56, r: 12, t: 18, b: 28 },
      showlegend: false,
      hovermode: "closest",
      hoverdistance: 40,
      dragmode: "zoom",
      paper_bgcolor: page,
      plot_bgcolor: page,
      font: { family: "system-ui, sans-serif", size: 12, color: quiet },
      hoverlabel: {
        align: "left",
        bgcolor: colour("raised"),
        bordercolor: rule,
        font: { color: colour("text") },
      },
      xaxis: { ...axis, showgrid: false, ticks: "outside", tickcolor: rule, range, ...xaxis },
      yaxis: {
        ...axis,
        fixedrange: true,
        type: log ? "log" : "linear",
        range: fitted,
        exponentformat: "none",
        minorloglabels: "complete",
        dtick: decades > 3.5 ? 1 : decades > 1 ? "D2" : undefined,
      },
      shapes: notes.map(({ x }) => ({
        type: "line",
        x0: x,
        x1: x,
        yref: "paper",
        y0: 0,
        y1: 1,
        line: { color: quiet, width: 1, dash: "2px,3px" },
      })),
      annotations: [
        {
          text: clipped(unit, 40),
          xref: "paper",
          yref: "paper",
          x: 0,
          y: 1,
          xshift: -50,
          xanchor: "left",
          yanchor: "bottom",
          showarrow: false,
        },
        ...notes.map(({ x, text, mark }) => ({
          text: mark,
          hovertext: clipped(text, 120),
          x,
          yref: "paper",
          y: 1,
          yanchor: "bottom",
          showarrow: false,
        })),
      ],
    };
    const ordered = ["below", "line", "above"].flatMap((layer) =>
      drawn.flatMap((each) => each[layer]),
    );
    return Plotly.react(element, ordered, layout, {
      displayModeBar: false,
      responsive: true,
      showTips: false,
      doubleClick: "autosize",
    });
  }

  return { draw, key, clipped };
})();

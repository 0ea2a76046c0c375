// From a benchmark's lines to the curves of one chart: over the runs, or against a parameter.
"use strict";

benchbook.curves = (() => {
  const { state, units, when, short, plot } = benchbook;
  const hashed = (text) =>
    [...text].reduce((sum, each) => (sum * 31 + each.codePointAt(0)) % 9973, 0) % 10;
  const isShown = (point) => !point.run.branch || state.all("branch").includes(point.run.branch);

  /** The axis that all of a page's charts share. */
  function axis(lines, width) {
    const found = new Set(
      lines.flatMap((line) => line.points.filter(isShown).map((point) => point.run)),
    );
    const runs = [...found].sort((a, b) => a.place - b.place);
    const byDate = state.get("x") === "date";
    const numbers = new Map(runs.map((run, index) => [run, index + 1]));
    const x = (run) => (byDate ? run.order * 1000 : numbers.get(run));
    if (!runs.length) return { runs, x };
    const [first, last] = [x(runs[0]), x(runs.at(-1))];
    const [from, to] = [Number(state.get("from") ?? first), Number(state.get("to") ?? last)];
    const [start, end] = from < to ? [from, to] : [first, last];
    const margin = (end - start) * 0.015 || (byDate ? 36e5 : 1);
    const range = [start - margin, end + margin];
    return {
      runs,
      x,
      range,
      xaxis: byDate
        ? { type: "date" }
        : ticks(
            runs.filter((run) => x(run) >= start && x(run) <= end),
            x,
            width,
          ),
    };
  }

  function ticks(runs, x, width) {
    const every = Math.ceil(runs.length / Math.max(Math.floor(width / 130), 2));
    const chosen = runs.filter((_, index) => index % every === Math.floor((every - 1) / 2));
    const oneDay = runs.length && runs.at(-1).order - runs[0].order < 86400;
    const name = (run) =>
      oneDay ? (short(run.commit) ?? when(run.order).slice(11)) : when(run.order).slice(0, 10);
    return {
      type: "linear",
      tickvals: chosen.map(x),
      ticktext: chosen.map((run) => plot.clipped(name(run), 16)),
      tickangle: 0,
    };
  }

  /** The value that a line is shown relative to: that of a run, or of the nearest before it. */
  function baseline(points, runs) {
    const asked = state.get("baseline");
    const run = runs.find((each) => each.id === asked);
    if (asked === "last") return points.at(-1)?.value;
    return ((run && points.findLast((point) => point.run.place <= run.place)) || points[0])?.value;
  }

  function scaleOf(lines, values) {
    return units.scale(
      values.reduce((most, each) => Math.max(most, Math.abs(each)), 0),
      lines[0].counter.unit,
    );
  }

  function describe(point, line, label, step) {
    const { run, value, low, high } = point;
    const text = (number) => units.value(number, line.counter.unit);
    return [
      `${text(value)}${high > low ? ` (${text(low)} to ${text(high)})` : ""}`,
      label,
      [short(run.commit), run.branch, run.message].filter(Boolean).join(" "),
      [when(run.date), run.name].filter(Boolean).join(" "),
      step && `A step of ${step.size}: ${step.verdict}, ${step.status}`,
      ...line.notes
        .filter(([places]) => places.includes(run.place))
        .map(([, note]) => `Note: ${note}`),
    ].filter(Boolean);
  }

  function overRuns(lines, label, { runs, x }) {
    const relative = Boolean(state.get("baseline"));
    const [divisor, unit] = scaleOf(
      lines,
      lines.map((line) => line.latest),
    );
    const curves = lines.flatMap((line) => {
      const branches = Map.groupBy(
        line.points.filter((point) => isShown(point) && x(point.run)),
        (point) => point.run.branch,
      );
      const by = relative ? baseline(branches.get(null) ?? line.points, runs) : divisor;
      const steps = new Map(
        line.steps.map(([place, verdict, size, status]) => [place, { verdict, size, status }]),
      );
      const name = label(line);
      const placed = (point) => ({
        ...point,
        x: x(point.run),
        y: point.value / by,
        low: point.low / by,
        high: point.high / by,
        step: steps.get(point.run.place),
        lines: describe(point, line, name, steps.get(point.run.place)),
      });
      return [...branches].map(([branch, points]) => ({
        branch,
        dash: line.dash,
        stepped: line.counter.stepped,
        colour: branch ? hashed(branch) : line.colour,
        label: branch ? `${branch}: ${name}` : name,
        points: by ? points.map(placed) : [],
      }));
    });
    return { curves, unit: relative ? "× baseline" : unit, notes: marks(lines, runs, x) };
  }

  function marks(lines, runs, x) {
    const found = new Map();
    for (const [places, text] of lines.flatMap((line) => line.notes)) {
      const run = runs.find((each) => places.includes(each.place));
      if (run) found.set(`${run.id} ${text}`, { x: x(run), text, mark: "note" });
    }
    // Machines meet a new version in neighbouring runs, and one mark will do for them all.
    const near = (x(runs.at(-1)) - x(runs[0])) / 25;
    for (const point of lines.flatMap((line) => line.points).filter((each) => each.fresh)) {
      const mark = { x: x(point.run), text: "A new version of the benchmark", mark: "new" };
      const isNear = (other) => other.mark === "new" && Math.abs(other.x - mark.x) < near;
      if (mark.x && ![...found.values()].some(isNear)) found.set(point.run.id, mark);
    }
    return [...found.values()];
  }

  /** Each benchmark's newest value, with a curve for each setting of the other parameters. */
  function againstParameter(lines, label, facet) {
    const [divisor, unit] = scaleOf(
      lines,
      lines.map((line) => line.latest),
    );
    const settings = [...new Set(lines.map(facet.of))];
    const numbers = settings.map(Number);
    const numeric = numbers.every(Number.isFinite);
    const x = (setting) => (numeric ? Number(setting) : settings.indexOf(setting));
    const point = (line) => ({
      x: x(facet.of(line)),
      y: line.latest / divisor,
      lines: [units.value(line.latest, line.counter.unit), line.member.name, line.machine],
    });
    const curves = [...Map.groupBy(lines, label)].map(([name, members]) => ({
      label: name,
      colour: members[0].colour,
      dash: members[0].dash,
      points: members.map(point).sort((a, b) => a.x - b.x),
    }));
    const wide =
      numeric && Math.min(...numbers) > 0 && Math.max(...numbers) > 10 * Math.min(...numbers);
    const named = settings.length <= 20 && {
      tickvals: settings.map(x),
      ticktext: settings.map((each) => plot.clipped(each, 20)),
    };
    return {
      curves,
      unit,
      xaxis: {
        type: wide ? "log" : "linear",
        fixedrange: true,
        automargin: true,
        title: { text: plot.clipped(facet.name) },
        ...named,
      },
    };
  }

  return { axis, overRuns, againstParameter, isShown };
})();

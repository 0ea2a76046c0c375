// From a benchmark's lines to the curves of one chart: over the runs, or against a parameter.
"use strict";

benchbook.curves = (() => {
  const { state, units, when, short, plot, scales } = benchbook;
  const hashed = (text) =>
    [...text].reduce((sum, each) => (sum * 31 + each.codePointAt(0)) % 9973, 0) % 10;

  /** Whether a point is on the main branch, or on one that the URL asks for. */
  function shownPoints(line) {
    const branches = state.all("branch");
    return line.points.filter(({ run }) => !run.branch || branches.includes(run.branch));
  }

  /** The axis that all of a page's charts share. The URL names runs, which need not be on it. */
  function axis(lines, { runs: everyRun, tags }) {
    const asked = (key) => everyRun.find((run) => run.id === state.get(key));
    const found = new Set(lines.flatMap(shownPoints).map((point) => point.run));
    const runs = [...found].sort((a, b) => a.place - b.place);
    const byDate = state.get("x") === "date";
    const places = new Map(runs.map((run, index) => [run, byDate ? run.order * 1000 : index + 1]));
    const x = (run) => places.get(run);
    const [from, to] = [asked("from")?.place ?? 0, asked("to")?.place ?? Infinity];
    const between = runs.filter((run) => run.place >= from && run.place <= to);
    const within = between.length ? between : runs;
    const [start, end] = [x(within[0]) ?? 0, x(within.at(-1)) ?? 0];
    const margin = (end - start) * 0.015 || (byDate ? 36e5 : 0.5);
    const range = [start - margin, end + margin];
    const ticks = (most) => (byDate ? scales.dates(range, most) : runTicks(within, x, most));
    const baseline =
      asked("baseline") ?? ["first", "last"].find((each) => each === state.get("baseline"));
    return { runs, within, x, range, ticks, baseline, tags: tagMarks(tags, runs, everyRun, x) };
  }

  /** Marks for tags. The tag of a commit that these lines lack lies between its neighbours. */
  function tagMarks(tags, runs, everyRun, x) {
    const branches = new Set(runs.map((run) => run.branch));
    return tags.flatMap(([place, name]) => {
      const { commit, branch = null } = everyRun[place] ?? {};
      const line = branches.has(branch) ? runs.filter((run) => run.branch === branch) : [];
      const own = commit && line.find((run) => run.commit === commit);
      const before = own || line.findLast((run) => run.place < place);
      const after = own || line.find((run) => run.place > place);
      if (!before || !after) return [];
      const mark = plot.clipped(name, 14);
      return [{ x: (x(before) + x(after)) / 2, text: `Tag ${name}`, mark }];
    });
  }

  function spaced(things, most) {
    const every = Math.ceil(things.length / most);
    return things.filter((_, index) => index % every === Math.floor((every - 1) / 2));
  }

  /** Days, unless they would not tell the ticks apart. A tick is at the first run with its label. */
  function runTicks(runs, x, most) {
    const chosen = spaced(runs, most);
    const day = (run) => when(run.order).slice(0, 10);
    const commit = (run) => plot.clipped(short(run.commit) ?? run.name ?? "", 14);
    const time = (run) => new Date(run.date * 1000).toISOString().slice(11, 19);
    const tellsApart = (name) => new Set(chosen.map(name)).size > chosen.length / 2;
    const name = [day, commit, time].find(tellsApart) ?? day;
    const gap = (x(runs.at(-1)) - x(runs[0])) / most;
    const ticks = [];
    for (const [label, [run]] of Map.groupBy(runs, name)) {
      if (!ticks.length || x(run) - ticks.at(-1)[0] >= gap) ticks.push([x(run), label]);
    }
    return ticks;
  }

  /** The value that a line is shown relative to: that of a run, or of the nearest before it. */
  function valueAt(baseline, points) {
    if (baseline === "first") return points[0]?.value;
    if (baseline === "last") return points.at(-1)?.value;
    return (points.findLast((point) => point.run.place <= baseline.place) ?? points[0])?.value;
  }

  function scaleOf(lines) {
    const largest = Math.max(...lines.map((line) => Math.abs(line.latest)));
    return units.scale(largest, lines[0].counter.unit);
  }

  function describe({ run, value, low, high }, line, label, step) {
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

  function overRuns(lines, label, { runs, x, range, ticks, baseline, tags }) {
    const [divisor, unit] = scaleOf(lines);
    const curves = lines.flatMap((line) => {
      const branches = Map.groupBy(shownPoints(line), (point) => point.run.branch);
      const by = baseline ? valueAt(baseline, branches.get(null) ?? line.points) : divisor;
      const steps = new Map(
        line.steps.map(([place, verdict, size, status]) => [place, { verdict, size, status }]),
      );
      const name = label(line);
      const placed = (point) => {
        const { run, fresh, value, low, high } = point;
        const step = steps.get(run.place);
        const words = () => describe(point, line, name, step);
        return {
          run,
          fresh,
          step,
          describe: words,
          x: x(run),
          y: value / by,
          low: low / by,
          high: high / by,
        };
      };
      return [...branches].map(([branch, points]) => ({
        branch,
        dash: line.dash,
        stepped: line.counter.stepped,
        colour: branch ? hashed(branch) : line.colour,
        label: branch ? `${branch}: ${name}` : name,
        points: points.map(placed),
      }));
    });
    return {
      curves,
      range,
      ticks,
      unit: baseline ? "× baseline" : unit,
      notes: [...marks(lines, runs, x), ...tags.toReversed()],
    };
  }

  function marks(lines, runs, x) {
    const found = new Map();
    for (const [places, text] of lines.flatMap((line) => line.notes)) {
      const run = runs.find((each) => places.includes(each.place));
      if (run) found.set(`${run.id} ${text}`, { x: x(run), text, mark: "note" });
    }
    // Machines meet a new version in neighbouring runs, and one mark will do for them all.
    const near = (x(runs.at(-1)) - x(runs[0])) / 25;
    for (const point of lines.flatMap(shownPoints).filter((each) => each.fresh)) {
      const mark = { x: x(point.run), text: "A new version of the benchmark", mark: "new" };
      const isNear = (other) => other.mark === "new" && Math.abs(other.x - mark.x) < near;
      if (![...found.values()].some(isNear)) found.set(point.run.id, mark);
    }
    return [...found.values()];
  }

  /** Each benchmark's newest value, with a curve for each setting of the other parameters. */
  function againstParameter(lines, label, facet) {
    const [divisor, unit] = scaleOf(lines);
    const settings = [...new Set(lines.map(facet.of))];
    const numeric = settings.every((each) => Number.isFinite(Number(each)));
    const x = (setting) => (numeric ? Number(setting) : settings.indexOf(setting));
    const point = (line) => ({
      x: x(facet.of(line)),
      y: line.latest / divisor,
      describe: () => [units.value(line.latest, line.counter.unit), line.member.name, line.machine],
    });
    const curves = [...Map.groupBy(lines, label)].map(([name, members]) => ({
      label: name,
      colour: members[0].colour,
      dash: members[0].dash,
      points: members.map(point).sort((a, b) => a.x - b.x),
    }));
    const xs = settings.map(x);
    const logX = numeric && Math.min(...xs) > 0 && Math.max(...xs) > 10 * Math.min(...xs);
    const named = settings
      .map((each) => [x(each), plot.clipped(each, 14)])
      .sort(([a], [b]) => a - b);
    const ticks = (most) => spaced(named, numeric ? 2 * most : most);
    return { curves, unit, logX, ticks, range: scales.fitted(xs, logX), title: facet.name };
  }

  return { axis, overRuns, againstParameter, shownPoints };
})();

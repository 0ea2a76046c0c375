// Which of a family's series the URL asks for, and their points.
"use strict";

benchbook.lines = (family, { runs, machines }) => {
  const { state, unpack } = benchbook;
  const AT_FIRST = 12;
  const MOST = 30;
  const unique = (values) => [...new Set(values)];
  const parts = new Map();

  const machineNames = machines
    .map((each) => each.name)
    .filter((name) => family.lines.some((line) => line.machine === name));
  const parameters = unique(
    family.members.flatMap((member) => member.parameters.map(([key]) => key)),
  );
  const parameter = (member, key) =>
    member.parameters.find(([name]) => name === key)?.[1] ?? "none";
  const byParameters =
    unique(family.members.map((each) => JSON.stringify(each.parameters))).length ===
    family.members.length;

  /** The ways to narrow the lines down, each with its key in the URL. */
  const facets = [
    ...(byParameters
      ? parameters.map((key) => ({
          key: `p.${key}`,
          name: key,
          of: (line) => parameter(line.member, key),
        }))
      : [{ key: "benchmark", name: "Benchmark", of: (line) => line.member.name }]),
    { key: "machine", name: "Machine", of: (line) => line.machine },
  ];

  const all = family.lines.map((line, position) => {
    const machine = machineNames.indexOf(line.machine);
    const { colour } = machines.find((each) => each.name === line.machine);
    return {
      ...line,
      position,
      dash: machine,
      member: family.members[line.member],
      counter: family.counters[line.counter],
      // These hang on the whole family and not on what is shown, so a line keeps its colour.
      colour:
        family.members.length > 1 ? (line.member * machineNames.length + machine) % 10 : colour,
    };
  });

  /** With nothing asked for, those still measured, and few enough to tell apart. */
  function usual(facet, lines, others) {
    const anchored = lines.filter((line) => `#${line.member.anchor}` === location.hash);
    const pool = anchored.length ? anchored : lines;
    const current = pool.filter((line) => !line.retired);
    const values = unique((current.length ? current : pool).map(facet.of));
    return values.slice(0, Math.max(Math.floor(AT_FIRST / others), 1));
  }

  /** What the URL says, with a default for all that it leaves out or gets wrong. */
  function view() {
    const anchored = all.filter((line) => `#${line.member.anchor}` === location.hash);
    const asked = all.filter((line) => line.counter.token === state.get("counter"));
    const scopes = unique(["", ...all.map((line) => line.scope)]).filter((each) =>
      all.some((line) => line.scope === each),
    );
    const offered = (asked.length ? asked : all).map((line) => line.scope);
    const scope = [state.get("scope"), "", offered[0]].find((each) =>
      (each === state.get("scope") ? scopes : offered).includes(each),
    );
    const inScope = all.filter((line) => line.scope === scope);
    const counters = family.counters.filter((each) =>
      inScope.some((line) => line.counter === each),
    );
    const counter =
      counters.find((each) => each.token === state.get("counter")) ??
      counters.find((each) => anchored.some((line) => line.counter === each)) ??
      counters[0];
    const against = facets.find(
      (facet) => facet.key === state.get("x") && facet.key.startsWith("p."),
    );
    let lines = inScope.filter((line) => line.counter === counter);
    let count = 1;
    const choices = new Map();
    for (const facet of facets.toReversed()) {
      const values = unique(inScope.map(facet.of));
      let chosen = state.all(facet.key).filter((value) => values.includes(value));
      if (!chosen.length) chosen = facet === against ? values : usual(facet, lines, count);
      if (facet !== against) count *= chosen.length || 1;
      lines = lines.filter((line) => chosen.includes(facet.of(line)));
      choices.set(facet, { values, chosen });
    }
    const passing = inScope.filter((line) =>
      facets.every((facet) => choices.get(facet).chosen.includes(facet.of(line))),
    );
    const of = (wanted) =>
      passing.filter((line) => line.counter === wanted).slice(0, against ? Infinity : MOST);
    return {
      scope,
      scopes,
      counter,
      counters,
      against,
      choices,
      of,
      hidden: lines.length - of(counter).length,
    };
  }

  function points(content) {
    const [places, value, low, high] = ["run", "value", "low", "high"].map(
      (key) => content[key] && unpack(content[key]),
    );
    const versions = new Set(content.versions);
    const point = (place, index) => ({
      run: runs[place],
      value: value[index],
      low: low?.[index],
      high: high?.[index],
      fresh: versions.has(index),
    });
    return Array.from(places, point).filter((each) => each.run);
  }

  /** Give each of these lines its points, from as few data scripts as hold them. */
  async function fill(lines) {
    await Promise.all(
      lines.map(async (line) => {
        const part = Math.floor(line.position / family.linesInPart);
        if (!parts.has(part)) parts.set(part, benchbook.data(part));
        const content = await parts.get(part);
        line.points ??= points(content.points[line.position % family.linesInPart]);
      }),
    );
    return lines;
  }

  /** What tells a line from the others that are shown. */
  function label(line, shown, but) {
    const varying = facets.filter(
      (facet) => facet !== but && shown.some((other) => facet.of(other) !== facet.of(line)),
    );
    const words = varying.map((facet) =>
      facet.key.startsWith("p.") ? `${facet.name}=${facet.of(line)}` : facet.of(line),
    );
    return words.join(", ") || (but ? line.machine : `${line.member.name}, ${line.machine}`);
  }

  return { facets, view, fill, label };
};

// A run's results as records, from its data script and the layout that names its series.
"use strict";

benchbook.results = async (id) => {
  const { load, unpack, root, token } = benchbook;
  const run = await load(`data/runs/${id}.js`);
  const layout = await load(run.layout);
  const [value, previous, spread, count, verdict, sampleCounts, samples] = [
    "value",
    "previous",
    "spread",
    "count",
    "verdict",
    "sampleCounts",
    "samples",
  ].map((key) => unpack(run[key]));
  const counters = await benchbook.labelled(
    layout.counters.map(([name, unit, address]) => ({
      name,
      unit,
      address,
      token: token(address),
    })),
  );
  const hasSuites = new Set(layout.benchmarks.map(([, suite]) => suite)).size > 1;
  const failed = new Set(run.failed);
  let taken = 0;
  return layout.series.map(([member, measure, scope, better], row) => {
    const [benchmark, suite, benchmarkAddress] = layout.benchmarks[member];
    const { label: counter, unit, address: counterAddress } = counters[measure];
    const [page, anchor] = benchmarkAddress.split("#");
    const view = new URLSearchParams({ counter: token(counterAddress), scope: scope.join(" › ") });
    return {
      benchmark,
      suite,
      remark: hasSuites ? suite : "",
      counter,
      unit,
      scope,
      better,
      name: [benchmark, ...scope].join(" › "),
      key: JSON.stringify([benchmarkAddress, counterAddress, scope]),
      url: `${root}${page}?${view}#${anchor}`,
      counterUrl: root + counterAddress,
      value: value[row],
      previous: previous[row],
      spread: spread[row],
      count: count[row],
      failed: failed.has(row),
      verdict: failed.has(row) ? "failed" : layout.verdicts[verdict[row]],
      details: run.details[row] ?? [],
      samples: samples.subarray(taken, (taken += sampleCounts[row] ?? 0)),
    };
  });
};

// A run's page: all its results in place of the largest moves, and its scopes.
"use strict";

(async () => {
  const { table, columns, details } = benchbook.table;
  const results = await benchbook.results(benchbook.token(benchbook.page));
  for (const row of results) row.absence = row.failed ? "" : "new";
  const spread = (row) => Number.isFinite(row.spread) && `±${(100 * row.spread).toFixed(1)}%`;
  document.querySelector("#scopes").replaceChildren(benchbook.scopes(results));
  document.querySelector("#results").replaceChildren(
    table(results, [
      {
        ...columns.benchmark,
        cell: (row) => [columns.benchmark.cell(row), !row.scope.length && details(row)].flat(),
      },
      columns.counter,
      columns.value("Value", "value"),
      { title: "Spread", key: (row) => row.spread, cell: spread },
      { title: "Samples", key: (row) => row.count, cell: benchbook.samples.cell },
      columns.value("Previous", "previous"),
      columns.change,
      columns.verdict("Verdict"),
    ]),
  );
})();

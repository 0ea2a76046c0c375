// The scopes of one benchmark and counter: an icicle chart coloured by change, and a tree.
"use strict";

benchbook.scopes = (results, [now, then] = ["Value", "Before"]) => {
  const { make, menu, state, units } = benchbook;
  const ROW = 28;
  const THINNEST = 0.002;
  const OPEN_UP_TO = 40;
  const MOST_CHILDREN = 300;

  /** A scope includes those inside it, so it is as wide as the larger of its value and theirs. */
  function tree(rows) {
    const node = (name, parent) => ({ name, parent, children: new Map() });
    const top = node(rows[0].benchmark);
    for (const row of rows) {
      let at = top;
      for (const name of row.scope) {
        if (!at.children.has(name)) at.children.set(name, node(name, at));
        at = at.children.get(name);
      }
      at.row = row;
    }
    const weigh = (each) => {
      each.children = [...each.children.values()].map(weigh).sort((a, b) => b.weight - a.weight);
      each.weight = Math.max(
        each.row?.value || 0,
        each.children.reduce((sum, child) => sum + child.weight, 0),
      );
      return each;
    };
    return weigh(top);
  }

  const change = (row) => (row ? units.change(row.previous, row.value) || row.absence || "" : "");
  const value = (row) => (row ? units.value(row.value, row.unit) : "");

  function tint(row) {
    const move = row ? Math.log(row.value / row.previous) : NaN;
    if (!(Math.abs(move) > 0.02) || row.better === "unknown") return {};
    const kind = move > 0 === (row.better === "lower") ? "worse" : "better";
    return {
      kind,
      strength: `--strength: ${Math.round(12 + 36 * Math.min(Math.abs(move) / 0.7, 1))}%`,
    };
  }

  function icicle(top) {
    const element = make("div", {
      class: "icicle",
      role: "group",
      "aria-label": "Scopes by size. Choose one to zoom in.",
    });

    function zoom(chosen, focus) {
      const boxes = [];
      const box = (node, left, width, depth) => {
        const { kind, strength = "" } = tint(node.row);
        const text = [node.name, value(node.row), change(node.row)].filter(Boolean).join(" · ");
        const style = `left: ${left * 100}%; width: ${width * 100}%; top: ${depth * ROW}px; ${strength}`;
        const button = make(
          "button",
          { type: "button", class: kind, style, title: text, onclick: () => zoom(node, true) },
          text,
        );
        boxes.push({ node, depth, button });
      };
      const descend = (node, left, width, depth) => {
        box(node, left, width, depth);
        let start = left;
        for (const child of node.children) {
          const share = (width * child.weight) / node.weight;
          if (share > THINNEST) descend(child, start, share, depth + 1);
          start += share;
        }
      };
      const above = [];
      for (let each = chosen.parent; each; each = each.parent) above.unshift(each);
      above.forEach((node, depth) => box(node, 0, 1, depth));
      descend(chosen, 0, 1, above.length);
      element.replaceChildren(...boxes.map((each) => each.button));
      element.style.height = `${(Math.max(...boxes.map((each) => each.depth)) + 1) * ROW}px`;
      if (focus) boxes.find((each) => each.node === chosen).button.focus();
    }

    zoom(top, false);
    return element;
  }

  function outline(top, size, addsUp) {
    const body = make("tbody");
    const isOpen = (node) => node.open ?? (node === top || size <= OPEN_UP_TO);

    function add(node, depth, focused) {
      const { row, name, children } = node;
      const onclick = () => {
        node.open = !isOpen(node);
        fill(node);
      };
      const twist = children.length
        ? make("button", {
            type: "button",
            class: "twist",
            "aria-label": `Inside ${name}`,
            "aria-expanded": isOpen(node),
            onclick,
          })
        : make("span");
      const label = make(
        "div",
        {},
        row ? make("a", { href: row.url }, name) : name,
        row && benchbook.table.details(row),
      );
      const share = addsUp && top.weight ? `${((100 * node.weight) / top.weight).toFixed(1)}%` : "";
      const figures = [value(row), share, row && units.value(row.previous, row.unit), change(row)];
      body.append(
        make(
          "tr",
          {},
          make(
            "td",
            { class: "name" },
            make("div", { class: "branch", style: `--depth: ${depth}` }, twist, label),
          ),
          figures.map((figure) => make("td", { class: "n" }, figure)),
        ),
      );
      if (node === focused) twist.focus();
      if (!isOpen(node)) return;
      for (const child of children.slice(0, MOST_CHILDREN)) add(child, depth + 1, focused);
      if (children.length > MOST_CHILDREN)
        body.append(
          make(
            "tr",
            {},
            make(
              "td",
              { colspan: 5, class: "quiet" },
              "The table of results has the smaller ones.",
            ),
          ),
        );
    }

    function fill(focused) {
      body.replaceChildren();
      add(top, 0, focused);
    }

    fill();
    const titles = [now, "Share", then, "Change"].map((title) => make("th", { class: "n" }, title));
    return make(
      "div",
      { class: "table" },
      make(
        "table",
        { class: "outline" },
        make("thead", {}, make("tr", {}, make("th", {}, "Scope"), titles)),
        body,
      ),
    );
  }

  const groups = [
    ...Map.groupBy(results, (row) => JSON.stringify(JSON.parse(row.key).slice(0, 2))).values(),
  ].filter((rows) => rows.some((row) => row.scope.length));
  if (!groups.length) return "";
  const title = ([row]) => `${row.benchmark}${row.remark && ` (${row.remark})`}: ${row.counter}`;
  const content = make("div");

  function show() {
    const rows = groups.find((each) => title(each) === state.get("scopes")) ?? groups[0];
    const top = tree(rows);
    const addsUp = !/(\/s|%)$/.test(rows[0].unit) && top.weight > 0;
    const legend = make(
      "p",
      { class: "legend" },
      "Width is size. Red is worse and green better, by a plain ratio. Choose a box to zoom in.",
    );
    content.replaceChildren(
      ...(addsUp ? [icicle(top), legend] : []),
      outline(top, rows.length, addsUp),
    );
  }

  function choose(scopes) {
    state.set({ scopes });
    show();
  }

  show();
  const choice = menu(
    "Of",
    groups.map((each) => [title(each), title(each)]),
    state.get("scopes"),
    choose,
  );
  return make(
    "section",
    {},
    make("h2", {}, "Scopes"),
    make("div", { class: "controls" }, choice),
    content,
  );
};

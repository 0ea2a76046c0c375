// The navigation tree. Its branches come from a data script, so a new benchmark changes no page.
"use strict";

(async () => {
  const { make, root, page } = benchbook;
  const MOST = 200;

  function link(name, address) {
    const current = address === page ? "page" : null;
    return make("a", { href: root + address, "aria-current": current }, name);
  }

  /** Give an item a button that shows its children, which are made when first wanted. */
  function branch(item, name, children, open) {
    let list;
    const button = make("button", { type: "button", class: "twist", "aria-label": name });
    const show = (shown) => {
      if (shown) list ??= item.appendChild(make("ul", {}, children()));
      if (list) list.hidden = !shown;
      button.setAttribute("aria-expanded", shown);
    };
    button.addEventListener("click", () => show(!list || list.hidden));
    item.prepend(button);
    show(open);
  }

  function entry([name, address, remark, members], isShared) {
    const item = make("li", {}, link(isShared && remark ? `${name} (${remark})` : name, address));
    const children = () =>
      members
        .slice(0, MOST)
        .map(([member, anchor]) => make("li", {}, link(member, `${address}#${anchor}`)));
    if (members.length) branch(item, `Members of ${name}`, children, false);
    return item;
  }

  function entries(section, all) {
    const start = Math.max(all.findIndex(([, address]) => address === page) - MOST / 2, 0);
    const shown = all.length > MOST ? all.slice(start, start + MOST) : all;
    const rest =
      all.length > MOST && make("li", {}, link(`All ${all.length}…`, `${section}/index.html`));
    const named = Map.groupBy(all, ([name]) => name);
    return [...shown.map((each) => entry(each, named.get(each[0]).length > 1)), rest];
  }

  const contents = await benchbook.load("data/contents.js");
  for (const item of document.querySelectorAll("#tree [data-section]")) {
    const { section } = item.dataset;
    if (!contents[section]?.length) continue;
    branch(
      item,
      `List of ${section}`,
      () => entries(section, contents[section]),
      page.startsWith(section),
    );
  }
  const here = document.querySelector("#tree ul ul [aria-current]")?.parentElement;
  here?.parentElement.scrollTo(0, here.offsetTop - here.parentElement.clientHeight / 2);
})();

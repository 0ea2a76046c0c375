// A page's view lives in its URL's query, so that a link shows what its sender saw.
"use strict";

benchbook.state = (() => {
  const query = () => new URLSearchParams(location.search);

  /** Set keys to a value or a list of them. Null removes a key. */
  function set(changes, hash = location.hash) {
    const now = query();
    for (const [key, values] of Object.entries(changes)) {
      now.delete(key);
      for (const value of [values ?? []].flat()) now.append(key, value);
    }
    history.replaceState(null, "", `${location.pathname}${now.size ? "?" : ""}${now}${hash}`);
  }

  return { set, get: (key) => query().get(key), all: (key) => query().getAll(key) };
})();

// Light or dark: the system's choice, until the reader makes their own. It runs before first paint.
"use strict";

(() => {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");

  function remember(theme) {
    try {
      if (theme) localStorage.setItem("benchbook-theme", theme);
      return localStorage.getItem("benchbook-theme");
    } catch {
      return theme; // Storage can be turned off.
    }
  }

  function toggle() {
    const dark = dataset.theme ? dataset.theme === "dark" : system.matches;
    dataset.theme = remember(dark ? "light" : "dark");
  }

  if (remember()) dataset.theme = remember();
  document.addEventListener("DOMContentLoaded", () => {
    const label = "Switch between light and dark";
    const attributes = { type: "button", "aria-label": label, title: label, onclick: toggle };
    document.querySelector("header").append(benchbook.make("button", attributes, "◐"));
  });
})();

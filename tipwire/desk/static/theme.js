// Runs before the first paint, so that a chosen theme never flashes.
"use strict";

// A browser may forbid storage. The choice then lasts for this page only.
const saved = {
  get(name) {
    try { return localStorage.getItem(`tipwire.${name}`); } catch { return null; }
  },
  set(name, value) {
    try { localStorage.setItem(`tipwire.${name}`, value); } catch { /* see above */ }
  },
};

document.documentElement.dataset.theme = saved.get("theme") ?? "system";

// Switching back to what the system shows means following the system again.
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const settings = document.documentElement.dataset;
  const shown = settings.theme === "system" ? system : settings.theme;
  settings.theme = shown === system ? { dark: "light", light: "dark" }[shown] : "system";
  saved.set("theme", settings.theme);
}

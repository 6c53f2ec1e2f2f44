// What a tab remembers from one page to the next, and with it the reader's place in the list.
"use strict";

// A browser may forbid storage. The memory then lasts for this page only.
const memory = {
  held: {},
  get(name) {
    try { return JSON.parse(sessionStorage.getItem(`tipwire.${name}`)); } catch { return this.held[name]; }
  },
  set(name, value) {
    this.held[name] = value;
    try { sessionStorage.setItem(`tipwire.${name}`, JSON.stringify(value)); } catch { /* see above */ }
  },
};

const listAddress = () => location.pathname + location.search;

function leaveList() {
  const view = one(".atlas").atlas.moved;
  memory.set("place", { address: listAddress(), scrolled: scrollY, groups: groupsInFocus(), view });
}

function returnToList() {
  const { address, scrolled, groups, view, reading } = memory.get("place") ?? {};
  if (address !== listAddress()) return;
  one(".atlas").atlas.move(view);
  if (!reading) return;
  scrollTo(0, scrolled);
  focusCard(firstCardOf(groups));
}

if (one("#cards")) {
  returnToList();
  addEventListener("pagehide", leaveList);
} else {
  addEventListener("pagehide", () => memory.set("place", { ...memory.get("place"), reading: true }));
  on("click", "#back", (link) => (link.href = memory.get("place")?.address ?? link.href));
}

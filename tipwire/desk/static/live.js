// Keeps the page current: when a story changes, it fetches itself and patches the parts marked data-live.
"use strict";

const PAUSE_MS = 700; // between refreshes, however busy the stream
const POLL_MS = 5000; // for ages, the source's state and other editors' mutes
const PATIENCE_MS = 10_000;
const TYPING_MS = 200;
const READING_PIXELS = 240; // scrolled further than this, the cards keep their places

const desk = { asked: 0, shown: 0, busy: false, stale: false, filters: location.search, reorderFrom: Infinity };

// With `reorder`, the cards take their true order even while the reader is among them.
async function refresh({ reorder = false } = {}) {
  const turn = ++desk.asked;
  const filters = location.search;
  if (reorder) desk.reorderFrom = turn;
  const response = await fetch(location.href, { headers: { "X-Refresh": "1" }, signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
  const fresh = new DOMParser().parseFromString((await response?.text().catch(() => "")) ?? "", "text/html");
  if (turn < desk.shown || filters !== location.search) return;
  desk.shown = turn;
  if (response?.status === 401 || (response?.status === 404 && one("#story"))) return startOver();
  const answered = Boolean(one("#news", fresh));
  document.body.classList.toggle("offline", !answered);
  if (!answered) return;
  if (response.redirected) location.replace(response.url); // the story has merged
  else show(fresh);
}

// The reader may no longer see what is on the page: the token has changed, or the story is gone.
function startOver() {
  document.body.hidden = true;
  location.reload();
}

function show(fresh) {
  const refiltered = desk.filters !== location.search;
  const reordering = refiltered || desk.shown >= desk.reorderFrom || scrollY < READING_PIXELS;
  const restoreFocus = noteFocus();
  desk.filters = location.search;
  if (desk.shown >= desk.reorderFrom) desk.reorderFrom = Infinity;
  one("#search")?.setCustomValidity(one(".refusal", fresh)?.textContent ?? "");
  if (refiltered) one("#search")?.reportValidity();
  readNews(fresh, refiltered);
  highlightNews(fresh);
  nameCountries(fresh);
  if (one("#cards", fresh) && one("#cards")) {
    one("#newer").hidden = reordering || !holdOrder(one("#cards"), one("#cards", fresh));
  }
  for (const part of all("[data-live]")) {
    const copy = fresh.getElementById(part.id);
    if (copy) (part.matches("select") ? patchMenu : patch)(part, copy);
  }
  restoreFocus();
  announceRedraw();
}

async function refreshSoon() {
  desk.stale = true;
  if (desk.busy) return;
  desk.busy = true;
  try {
    while (desk.stale) {
      desk.stale = false;
      await refresh();
      await new Promise((resume) => setTimeout(resume, PAUSE_MS));
    }
  } finally {
    desk.busy = false;
  }
}

const tabs = new BroadcastChannel("tipwire");

function listen() {
  const stream = new EventSource("/api/events");
  for (const type of ["open", "message", "choices", "reset", "error"]) {
    stream.addEventListener(type, () => (tabs.postMessage(type), refreshSoon()));
  }
  stream.onerror = () => stream.readyState === EventSource.CLOSED && setTimeout(listen, POLL_MS);
}

// A browser allows a host six connections, so one tab listens for all. Locks need localhost or HTTPS.
function follow() {
  tabs.onmessage = refreshSoon;
  setInterval(refreshSoon, POLL_MS);
  if (navigator.locks) navigator.locks.request("tipwire", () => new Promise(listen)); // held until the tab closes
  else if (one("#cards")) listen();
}

function isTouched(field) {
  if (!field.matches("select")) return field.value !== field.defaultValue.replace(/[\r\n]/g, ""); // a box drops those
  return field.selectedIndex !== Math.max([...field.options].findIndex((option) => option.defaultSelected), 0);
}

followFilters((typed) => {
  clearTimeout(desk.typing);
  desk.typing = setTimeout(refresh, typed ? TYPING_MS : 0);
});
all("#filters [name]").find(isTouched)?.dispatchEvent(new Event("input", { bubbles: true })); // before this had loaded
on("click", "#newer", () => scrollTo(0, 0));
addEventListener("scroll", () => scrollY < READING_PIXELS && one("#newer")?.hidden === false && refreshSoon());
addEventListener("pageshow", ({ persisted }) => persisted && refreshSoon());
follow();

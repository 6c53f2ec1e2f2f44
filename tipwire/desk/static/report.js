// Does in the report what the server does for the live page: search, filters, paging and the story pages.
"use strict";

const PAGE_SIZE = 50;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

const report = {
  title: document.title,
  cards: all(".card").map((card) => ({ card, ...card.dataset, words: folded(card.dataset.words) })),
  shown: PAGE_SIZE,
  scrolled: 0,
};

function passes(story, { q = "", category, severity, verdict, country }) {
  const equal = [[category, story.category], [verdict, story.verdict], [country, story.where]];
  return (
    equal.every(([wanted, value]) => !wanted || wanted === value) &&
    SEVERITIES.indexOf(story.severity) >= SEVERITIES.indexOf(severity) &&
    folded(q).split(/\s+/).every((word) => story.words.includes(word))
  );
}

function list() {
  const { sort = "posts", ...filters } = Object.fromEntries(chosenFilters());
  const found = report.cards.filter((story) => passes(story, filters)).sort((a, b) => b[sort] - a[sort]);
  const ids = new Set(found.map(({ story }) => story));
  one("#cards").replaceChildren(...found.slice(0, report.shown).map(({ card }) => card));
  for (const pin of all("#pins li")) pin.hidden = !ids.has(pin.dataset.story);
  one("#count").textContent = `${found.length.toLocaleString("en")} ${found.length === 1 ? "story" : "stories"}`;
  one("#more").hidden = found.length <= report.shown;
  one("#no-match")?.toggleAttribute("hidden", found.length > 0);
  announceRedraw();
}

function refilter() {
  report.shown = PAGE_SIZE;
  list();
  history.replaceState(null, "", `?${chosenFilters()}`.replace(/^\?$/, location.pathname));
}

// The story pages' HTML, in the order of the cards.
async function unpackPages() {
  const bytes = Uint8Array.from(atob(one("#pages").textContent), (byte) => byte.charCodeAt(0));
  const html = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  return html.split("<!-- end -->");
}

async function route() {
  const wanted = new URLSearchParams(location.hash.slice(1)).get("story");
  const html = (await (report.pages ??= unpackPages()))[report.cards.findIndex(({ story }) => story === wanted)];
  const page = html && new DOMParser().parseFromString(html, "text/html").body.firstChild;
  const left = one("#story")?.dataset.story;
  if (!page && !left) return;
  if (!left) report.scrolled = scrollY;
  one("#front").hidden = Boolean(page);
  one("#detail").replaceChildren(page ?? "");
  nameCountries(one("#detail"));
  document.title = page ? `${one("#story h1").textContent} · tipwire` : report.title;
  scrollTo(0, page ? 0 : report.scrolled);
  (page ? one("#story h1") : cardOf(left)?.querySelector(".open"))?.focus({ preventScroll: true });
  announceRedraw();
}

on("input", "#filters", refilter);
on("click", "#clear", () => (one("#filters").reset(), refilter()));
on("click", "#more", () => ((report.shown += PAGE_SIZE), list()));
addEventListener("hashchange", route);
history.scrollRestoration = "manual";

for (const [name, value] of new URLSearchParams(location.search)) {
  const field = one("#filters").elements.namedItem(name);
  if (field) field.value = value;
}
list();
one("#cards").classList.remove("unpaged");
if (location.hash) route();

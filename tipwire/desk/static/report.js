// Does in the report what the server does for the live page: search, filters, paging and the story pages.
"use strict";

const PAGE_SIZE = 50;

// Python's matcher wrote the lexicon: its patterns, and how each of the stories' words inflects.
const lexicon = JSON.parse(one("#lexicon").textContent);
const CLITIC = new RegExp(lexicon.patterns.clitic, "gu");
const QUOTE = new RegExp(lexicon.patterns.quote, "u");
const WORD = new RegExp(lexicon.patterns.word, "gu");
const RUN = new RegExp(lexicon.patterns.run, "u");
for (const group of lexicon.groups) group.words = group.words.split(" ");

const report = {
  title: document.title,
  cards: all(".card").map((card) => ({ card, ...card.dataset, passages: [card.dataset.words.split(" ")] })),
  shown: PAGE_SIZE,
  scrolled: 0,
};

function folded(word) {
  if (RUN.test(word)) return word;
  const bare = word.endsWith(".") ? word.replaceAll(".", "") : word;
  return bare.replace(/['’]/g, "").normalize("NFD").replace(/(?<=\p{Script=Latin})\p{Mn}+/gu, "");
}

function parted(chunk) {
  const words = chunk.normalize("NFKC").toLowerCase().replace(CLITIC, " ").match(WORD) ?? [];
  return words.flatMap((word) => word.split(RUN)).filter(Boolean).map(folded);
}

// The words that were typed, and the same run together as in a hashtag.
function spellings(q) {
  const words = [];
  for (const [quotesBefore, part] of q.split(QUOTE).entries()) {
    for (const chunk of part.split(/\s+/)) {
      const typed = { capital: chunk !== chunk.toLowerCase(), exact: quotesBefore % 2 === 1 };
      words.push(...parted(chunk).map((text) => ({ ...typed, text })));
    }
  }
  if (words.length > 1) return [words, [{ ...words.at(-1), text: words.map(({ text }) => text).join("") }]];
  return words.length ? [words] : [];
}

// The stories' words that one typed word finds, by language.
function foundBy({ text, capital, exact }) {
  const isRun = RUN.test(text);
  const isPrefix = [...text].length >= lexicon.shortestPrefix && /\P{Nd}/u.test(text);
  const isName = capital && lexicon.nameEndings.some((ending) => text.endsWith(ending));

  function finds(word, { lang, cut, endings }) {
    if (isRun) return word.includes(text);
    if (exact) return word === text;
    const root = word.slice(0, word.length - cut);
    const isForm = text.startsWith(root) && endings.includes(text.slice(root.length));
    if (word.startsWith(text)) return isForm || isPrefix;
    return isForm && !(isName && lang === "en");
  }

  const found = {};
  for (const group of lexicon.groups) {
    found[group.lang] ??= new Set();
    for (const word of group.words) if (finds(word, group)) found[group.lang].add(word);
  }
  return found;
}

// A passage is the words of a card, or of one of its story's posts. One passage must have all that was typed.
function search(q) {
  if (!q) return report.cards;
  const wanted = spellings(q).map((words) => words.map(foundBy));
  const isHit = (passage, lang) => wanted.some((words) => words.every((found) => passage.some((word) => found[lang]?.has(word))));
  return report.cards.filter(({ passages, lang }) => passages.some((passage) => isHit(passage, lang)));
}

function passes(story, { category, severity, verdict, country }) {
  const equal = [[category, story.category], [verdict, story.verdict], [country, story.where]];
  return (
    equal.every(([wanted, value]) => !wanted || wanted === value) &&
    SEVERITIES.indexOf(story.severity) >= SEVERITIES.indexOf(severity)
  );
}

function list() {
  const { q, sort = "posts", ...filters } = Object.fromEntries(chosenFilters());
  const weight = (story) => (sort === "severity" ? SEVERITIES.indexOf(story.severity) : story[sort]);
  const found = search(q).filter((story) => passes(story, filters)).sort((a, b) => weight(b) - weight(a));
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
}

function unpack(script) {
  const bytes = Uint8Array.from(atob(script.textContent), (byte) => byte.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

// The story pages' HTML, in the order of the cards.
const unpackPages = async () => (await unpack(one("#pages")).text()).split("<!-- end -->");

async function addPosts() {
  const posts = await unpack(one("#passages")).json();
  report.cards.forEach((story, place) => story.passages.push(...posts[place].map((words) => words.split(" "))));
  if (one("#search").value) list();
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

followFilters(refilter);
on("click", "#clear", () => {
  one("#filters").reset();
  one("#filters").dispatchEvent(new Event("input", { bubbles: true }));
});
on("click", "#more", () => ((report.shown += PAGE_SIZE), list()));
addEventListener("hashchange", route);
history.scrollRestoration = "manual";

fillFilters();
list();
one("#cards").classList.remove("unpaged");
if (location.hash) route();
addPosts();

// Tells the journalist when a story that passes the filters breaks or gets graver.
"use strict";

const FRESH_MS = 120_000;
const TOAST_MS = 10_000;
const MOST_TOASTS = 2; // of news, and as many others, so that news never pushes an undo away

const news = {
  title: document.title,
  unread: 0,
  fresh: new Map(), // a story's id, to when it broke
  severities: new Map(), // of every story that has been in the list
  change: 0,
  floor: 0, // a story that opened before this only slid into the end of the list
};

// Takes in the server's list of the newest matches. Quietly, when it differs only because the filters do.
function readNews(list, quietly) {
  const items = [...list.children];
  for (const item of items.toReversed()) {
    const label = quietly ? null : whatIsNew(item.dataset);
    if (label) announce(label, item.dataset, item.textContent);
    news.severities.set(item.dataset.story, item.dataset.severity);
  }
  for (const link of all(".toast a")) followHeadline(link, items);
  news.change = Number(list.dataset.change);
  news.floor = "full" in list.dataset ? Number(items.at(-1).dataset.opened) : -Infinity;
}

// A toast must not outlive its story, or go on quoting a deleted post.
function followHeadline(link, items) {
  const item = items.find(({ dataset }) => dataset.href === link.getAttribute("href"));
  if (!item) link.closest(".toast").remove();
  else if (link.textContent !== item.textContent) link.textContent = item.textContent;
}

function whatIsNew({ story, change, opened, severity }) {
  const before = news.severities.get(story);
  if (before) return SEVERITIES.indexOf(severity) > SEVERITIES.indexOf(before) ? `Now ${severity} severity` : null;
  return Number(change) > news.change && Number(opened) >= news.floor ? "Breaking" : null;
}

function announce(change, { story, href, doubt }, headline) {
  const label = doubt ? `${change} · ${doubt}` : change;
  if (change === "Breaking") news.fresh.set(story, Date.now());
  toast(element("p", {}, element("b", {}, label), " ", element("a", { href, dir: "auto" }, headline)));
  if (document.hasFocus()) return;
  showUnread(news.unread + 1);
  // The tag makes one notification of those from several tabs.
  if (notifying()) new Notification(label, { body: headline, tag: story }).onclick = () => (focus(), location.assign(href));
}

function showUnread(count) {
  news.unread = count;
  document.title = count ? `(${count}) ${news.title}` : news.title;
}

// What broke while the journalist was away stays marked until they have been back a while.
function highlightNews(root) {
  for (const [story, since] of news.fresh) {
    if (news.unread) news.fresh.set(story, Date.now());
    else if (Date.now() - since > FRESH_MS) news.fresh.delete(story);
    root.getElementById(`card-${story}`)?.classList.toggle("fresh", news.fresh.has(story));
  }
}

function toast(...content) {
  const note = element("div", { className: "toast" }, ...content);
  note.append(element("button", { className: "quiet", ariaLabel: "Close", onclick: () => note.remove() }, "✕"));
  one("#toasts").append(note);
  for (const old of all(one("a", note) ? ".toast:has(a)" : ".toast:not(:has(a))").slice(0, -MOST_TOASTS)) old.remove();
  const expire = () => (note.matches(":hover, :focus-within") ? setTimeout(expire, TOAST_MS) : note.remove());
  setTimeout(expire, TOAST_MS);
  return note;
}

const notifying = () => saved.get("notify") === "on" && window.Notification?.permission === "granted";

on("click", "#notify", async (button) => {
  const wanted = !notifying();
  if (wanted && (await window.Notification?.requestPermission()) !== "granted") {
    toast(element("p", {}, "The browser blocks notifications from this page. They need its permission, and localhost or HTTPS."));
  }
  saved.set("notify", wanted ? "on" : "off");
  button.ariaPressed = notifying();
});

addEventListener("focus", () => showUnread(0));
one("#notify").ariaPressed = notifying();
readNews(one("#news"), true);

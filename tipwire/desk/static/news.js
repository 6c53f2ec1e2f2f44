// Tells the journalist when a story that passes the filters breaks or gets graver.
"use strict";

const FRESH_MS = 120_000;
const TOAST_MS = 10_000;
const MOST_TOASTS = 2; // of each kind, so that news never pushes an undo away

const news = {
  title: document.title,
  unread: 0,
  severities: new Map(), // of every story that has been in the list
  notifications: new Map(), // by their story's address
  change: 0,
  at: 0, // of the latest event in the list
  lastOpened: 0, // when the desk's newest story opened, whatever the filters
  floor: 0, // a story that opened before this only slid into the list
};

// Takes in a page's list of the latest matches. Quietly, when it differs only because the filters do.
function readNews(page, quietly) {
  const list = one("#news", page);
  const items = [...list.children];
  news.title = page.title;
  showUnread(news.unread);
  for (const item of items.toReversed()) {
    const label = quietly ? null : whatIsNew(item.dataset);
    if (label) announce(label, item.dataset, item.textContent);
    news.severities.set(item.dataset.story, item.dataset.severity);
  }
  followHeadlines(new Map(items.map((item) => [item.dataset.href, item.textContent])));
  news.change = Number(list.dataset.change);
  news.at = Math.max(0, ...items.map((item) => item.dataset.at));
  news.lastOpened = Number(list.dataset.lastOpened);
  news.floor = Number(list.dataset.floor);
}

// A toast or a notification must not outlive its story, or go on quoting a deleted post.
function followHeadlines(headlines) {
  for (const link of all(".toast.news a")) {
    const headline = headlines.get(link.getAttribute("href"));
    if (!headline) link.closest(".toast").remove();
    else if (link.textContent !== headline) link.textContent = headline;
  }
  for (const [href, notification] of news.notifications) {
    if (notification.body === headlines.get(href)) continue;
    notification.close();
    news.notifications.delete(href);
  }
}

function whatIsNew({ story, type, change, opened, risen, severity }) {
  const graver = `Now ${severity} severity`;
  const before = news.severities.get(story);
  if (before) return SEVERITIES.indexOf(severity) > SEVERITIES.indexOf(before) ? graver : null;
  if (Number(change) <= news.change) return null;
  if (Number(risen) > news.at) return graver;
  if (Number(opened) < news.floor) return null;
  if (type === "opened" || Number(opened) > news.lastOpened) return "Breaking";
  return new URLSearchParams(location.search).get("severity") ? graver : "Now in this view";
}

function announce(change, { story, href, doubt }, headline) {
  const label = doubt ? `${change} · ${doubt}` : change;
  if (change === "Breaking") memory.set("fresh", { ...memory.get("fresh"), [story]: Date.now() });
  toast("news", element("p", {}, element("b", {}, label), " ", element("a", { href, dir: "auto" }, headline)));
  if (document.hasFocus()) return;
  showUnread(news.unread + 1);
  if (!notifying()) return;
  const notification = new Notification(label, { body: headline, tag: story }); // the tag makes one of those from several tabs
  notification.onclick = () => (focus(), location.assign(href));
  news.notifications.set(href, notification);
}

function showUnread(count) {
  news.unread = count;
  document.title = count ? `(${count}) ${news.title}` : news.title;
}

// What broke while the journalist was away stays marked until they have been back a while.
function highlightNews(page) {
  const fresh = memory.get("fresh") ?? {}; // a story's id, to when it broke
  for (const [story, since] of Object.entries(fresh)) {
    if (news.unread) fresh[story] = Date.now();
    else if (Date.now() - since > FRESH_MS) delete fresh[story];
  }
  memory.set("fresh", fresh);
  for (const item of all("#cards [data-story]", page)) item.classList.toggle("fresh", Object.hasOwn(fresh, item.dataset.story));
}

// Its kind is "news" or "reply".
function toast(kind, ...content) {
  const note = element("div", { className: `toast ${kind}` }, ...content);
  note.append(element("button", { className: "quiet", ariaLabel: "Close", onclick: () => note.remove() }, "✕"));
  one("#toasts").append(note);
  for (const old of all(`.toast.${kind}`).slice(0, -MOST_TOASTS)) old.remove();
  const expire = () => (note.matches(":hover, :focus-within") ? setTimeout(expire, TOAST_MS) : note.remove());
  setTimeout(expire, TOAST_MS);
  return note;
}

const notifying = () => saved.get("notify") === "on" && window.Notification?.permission === "granted";

on("click", "#notify", async (button) => {
  const wanted = !notifying();
  if (wanted && (await window.Notification?.requestPermission()) !== "granted") {
    toast("reply", element("p", {}, "The browser blocks notifications from this page. They need its permission, and localhost or HTTPS."));
  }
  saved.set("notify", wanted ? "on" : "off");
  button.ariaPressed = notifying();
});

addEventListener("focus", () => showUnread(0));
one("#notify").ariaPressed = notifying();
readNews(document, true);
highlightNews(document);

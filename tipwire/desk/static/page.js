// Helpers, dialogs and the keyboard. Text reaches the page only through text nodes and the server's templates.
"use strict";

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const visible = (selector) => all(selector).filter((node) => node.checkVisibility());
const element = (tag, properties = {}, ...children) => {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
};

// Listens on the document, so that it also serves elements that arrive later.
function on(type, selector, handler) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handler(target, event);
  });
}

// The card that shows a story, as its headline or inside its topic.
const cardOf = (story) => one(`#cards [data-story="${CSS.escape(story)}"]`)?.closest(".card");

// Whatever changes the stories on the page calls this, and the map follows.
const announceRedraw = () => document.dispatchEvent(new Event("redraw"));

const countryNames = new Intl.DisplayNames("en", { type: "region" });

function nameCountries(root) {
  for (const node of all("[data-country]", root)) {
    if (/^[A-Z]{2}$/.test(node.dataset.country)) node.textContent = countryNames.of(node.dataset.country);
  }
  const menu = one("select[name=country]", root);
  if (!menu) return;
  const chosen = menu.value;
  menu.append(...[...menu.options].slice(1).sort((a, b) => a.text.localeCompare(b.text)));
  menu.value = chosen;
}

// The filters that differ from their defaults, as they go into the address.
function chosenFilters() {
  const chosen = (field) => (field.matches("select") ? field.selectedIndex > 0 : field.value.trim());
  return new URLSearchParams(all("#filters [name]").filter(chosen).map((field) => [field.name, field.value]));
}

function fillFilters() {
  const asked = new URLSearchParams(location.search);
  for (const field of all("#filters [name]:not([type=hidden])")) {
    field.value = asked.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
}

// Keeps the filters in the address. Each choice is a step that Back undoes, and so is a search, however it was typed.
function followFilters(onChange) {
  let searching = false;
  let query = location.search;

  function changed(typed) {
    searching = typed;
    query = location.search;
    onChange(typed);
  }

  on("input", "#filters", (_, { target }) => {
    const typed = target.matches("#search");
    const address = `${location.pathname}?${chosenFilters()}`.replace(/\?$/, "");
    if (typed && searching) history.replaceState(null, "", address);
    else history.pushState(null, "", address);
    changed(typed);
  });
  on("focusout", "#search", () => (searching = false));
  addEventListener("popstate", () => {
    if (query === location.search) return;
    fillFilters();
    changed(false);
  });
}

function focusCard(card) {
  card?.querySelector(".open").focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

function moveFocus(step) {
  const cards = visible(".card");
  const place = cards.indexOf(document.activeElement.closest(".card"));
  focusCard(cards[place < 0 ? 0 : place + step]);
}

const shortcuts = {
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  "/": () => one("#search")?.select(),
  d() {
    const story = document.activeElement.closest("#cards [data-story]") ?? one("#story");
    story?.querySelector("[data-dismiss], [data-restore]")?.click();
  },
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || one("dialog[open]")) return;
  if (event.target.matches("input, select, textarea") || (event.repeat && !"jk".includes(event.key))) return;
  const control = all("[data-key]").findLast((node) => node.dataset.key === event.key);
  if (!control && !Object.hasOwn(shortcuts, event.key)) return;
  event.preventDefault();
  if (control) control.click();
  else shortcuts[event.key]();
});

on("click", "#theme", switchTheme);
on("click", "[data-opens]", (button) => document.getElementById(button.dataset.opens).showModal());
on("submit", "#filters", (_, event) => {
  event.preventDefault();
  document.activeElement.blur(); // frees the shortcuts, and closes a phone's keyboard
});
nameCountries(document);

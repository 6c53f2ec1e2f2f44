// Makes part of the page equal to a fresh copy. Nodes that can stay do, and with them focus, selection and hover.
"use strict";

// What is marked data-keep belongs to a script.
function patch(node, fresh) {
  if (node instanceof HTMLDetailsElement) fresh.open = node.open; // the reader opened it
  if (node.isEqualNode(fresh) || node.dataset?.keep !== undefined) return;
  if (!(node instanceof Element)) {
    node.data = fresh.data;
    return;
  }
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  patchChildren(node, fresh);
}

// A child with an id is matched by it, and any other by its tag and order.
function patchChildren(parent, fresh) {
  const key = (node) => node.id || node.nodeName;
  const spare = Map.groupBy(parent.childNodes, key);
  const wanted = [...fresh.childNodes].map((child) => {
    const kept = spare.get(key(child))?.shift();
    if (kept) patch(kept, child);
    return kept ?? child;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  wanted.forEach((node, place) => {
    if (parent.childNodes[place] !== node) parent.insertBefore(node, parent.childNodes[place] ?? null);
  });
}

// The reader's choice stays chosen, and a menu that may be open is left alone.
function patchMenu(menu, fresh) {
  const chosen = menu.value;
  if (menu === document.activeElement) return;
  patch(menu, fresh);
  menu.value = chosen;
}

// A card stands for a group, which is its topic or else its story. These are the focused one's, and its neighbours'.
function groupsInFocus() {
  const card = document.activeElement.closest(".card");
  return [card, card?.nextElementSibling, card?.previousElementSibling].filter(Boolean).map((it) => it.dataset.group);
}

const byGroup = (cards) => new Map([...cards].map((card) => [card.dataset.group, card]));

function firstCardOf(groups) {
  const cards = byGroup(all(".card"));
  return cards.get(groups.find((group) => cards.has(group)));
}

// Gives a function that puts the focus back, or on a neighbour if its card has gone.
function noteFocus() {
  const focused = document.activeElement;
  const groups = groupsInFocus();
  return () => (focused.isConnected ? focused : firstCardOf(groups)?.querySelector(".open"))?.focus({ preventScroll: true });
}

// Puts the fresh cards in the order of those on the page, without the newcomers. Says whether that changed anything.
function holdOrder(cards, freshCards) {
  const order = (list) => [...byGroup(list.children).keys()].join();
  const ranked = order(freshCards);
  const fresh = byGroup(freshCards.children);
  const kept = [...byGroup(cards.children)].filter(([group]) => fresh.has(group));
  if (!kept.length) return false;
  for (const [group, card] of kept) fresh.get(group).classList.toggle("lead", card.matches(".lead"));
  freshCards.replaceChildren(...kept.map(([group]) => fresh.get(group)));
  return order(freshCards) !== ranked;
}

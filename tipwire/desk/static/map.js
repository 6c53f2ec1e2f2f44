// Draws a map's pins as markers. Pins that would overlap share one, and a marker opens the list of its stories.
// A story that is placed only in a country shades all of it.
"use strict";

const WORLD = { width: 3600, height: 1700, narrowest: 200 }; // in the units of world.svg
const MARKER_PIXELS = 28;
const SEVERITIES = ["low", "medium", "high", "critical"];

const project = ({ lat, lon }) => ({ x: (Number(lon) + 180) * 10, y: (84 - lat) * 12 });
const within = (value, low, high) => (low > high ? (low + high) / 2 : Math.min(Math.max(value, low), high));
const gravest = (pins) => SEVERITIES.findLast((level) => pins.some((pin) => pin.severity === level));
const isCountry = (pin) => pin.kind === "country";

function replaceIfChanged(parent, nodes) {
  const unchanged = nodes.length === parent.children.length && nodes.every((node, place) => node.isEqualNode(parent.children[place]));
  if (!unchanged) parent.replaceChildren(...nodes);
}

class Atlas {
  moved = null; // the view, once the reader has chosen one
  selected = null; // a story of the marker whose list is open
  markers = new Map(); // by their first story, so that one keeps the focus through a redraw
  pointers = new Map(); // those that are down, by their ids

  constructor(figure) {
    Object.assign(this, { figure, map: one(".map", figure), callout: one(".callout", figure) });
    new ResizeObserver(() => this.draw()).observe(this.map);
    for (const button of all("[data-zoom]", figure)) button.onclick = () => this.zoom(button.dataset.zoom);
    this.map.onkeydown = (event) => this.steer(event);
    this.map.ondblclick = (event) => event.target.matches(".marker") || this.zoomAt(event);
    this.map.onpointerdown = (event) => this.press(event);
    this.map.onpointermove = (event) => this.pointers.has(event.pointerId) && this.slide(event);
    this.map.onpointerup = this.map.onpointercancel = (event) => this.pointers.delete(event.pointerId);
    figure.addEventListener("keydown", (event) => event.key === "Escape" && this.close());
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.map;
    if (!width) return;
    const pins = all(".pins li:not([hidden])", this.figure).map((item) => ({ item, ...item.dataset, ...project(item.dataset) }));
    const view = (this.view = bounded(this.moved ?? fitted(pins, width / height), width / height));
    const [left, top, scale] = [view.x - view.width / 2, view.y - view.height / 2, width / view.width];
    one("svg", this.map).setAttribute("viewBox", `${left} ${top} ${view.width} ${view.height}`);
    const placed = pins.map((pin) => ({ ...pin, x: (pin.x - left) * scale, y: (pin.y - top) * scale }));
    this.mark(grouped(placed.filter(({ x, y }) => x >= 0 && x <= width && y >= 0 && y <= height)));
    this.shade(pins.filter(isCountry));
  }

  shade(pins) {
    const shades = [...Map.groupBy(pins, (pin) => pin.land)].map(([land, group]) => {
      const shade = document.createElementNS("http://www.w3.org/2000/svg", "use");
      shade.setAttribute("href", `#land-${land}`);
      shade.setAttribute("class", gravest(group));
      return shade;
    });
    replaceIfChanged(one(".shades", this.map), shades);
  }

  mark(groups) {
    const fresh = new Set(all("#cards .fresh").map((item) => item.dataset.story));
    const markers = new Map(groups.map((group) => [group[0].story, this.marker(group, fresh)]));
    for (const [story, marker] of this.markers) if (!markers.has(story)) marker.remove();
    this.markers = markers;
    const items = groups.find((group) => this.isOpen(group))?.map((pin) => pin.item.cloneNode(true)) ?? [];
    replaceIfChanged(this.callout, items);
    this.callout.hidden = !items.length;
  }

  marker(group, fresh) {
    const [first] = group;
    const marker = this.markers.get(first.story) ?? one(".markers", this.map).appendChild(element("button"));
    marker.stories = group.map((pin) => pin.story);
    marker.className = `marker ${gravest(group)}`;
    marker.classList.toggle("country", isCountry(first));
    marker.classList.toggle("fresh", marker.stories.some((story) => fresh.has(story)));
    marker.textContent = labelled(group);
    marker.title = marker.ariaLabel = described(group);
    marker.ariaExpanded = this.isOpen(group);
    marker.onclick = (event) => this.select(this.isOpen(group) ? null : first.story, event.detail === 0);
    marker.disabled = first.item.parentNode.hasAttribute("data-single");
    Object.assign(marker.style, { left: `${first.x}px`, top: `${first.y}px` });
    return marker;
  }

  isOpen(group) {
    return group.some((pin) => pin.story === this.selected);
  }

  select(story, byKeyboard) {
    this.selected = story;
    this.draw();
    if (byKeyboard) one("a", this.callout)?.focus();
  }

  close() {
    one(".marker[aria-expanded=true]", this.map)?.focus();
    this.select(null);
  }

  move(change) {
    this.moved = change && { ...this.view, ...change };
    this.draw();
  }

  zoom(factor) {
    this.move(factor === "fit" ? null : { width: this.view.width / factor });
  }

  zoomAt({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(one("svg", this.map).getScreenCTM().inverse());
    this.move({ x, y, width: this.view.width / 2 });
  }

  steer(event) {
    const { x, y, width } = this.view;
    const step = width / 8;
    const change = {
      ArrowLeft: { x: x - step }, ArrowRight: { x: x + step }, ArrowUp: { y: y - step }, ArrowDown: { y: y + step },
      "+": { width: width / 2 }, "=": { width: width / 2 }, "-": { width: width * 2 },
    }[event.key];
    if (!change || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    this.move(change);
  }

  // A finger may begin on a marker, which still gets its tap.
  press(event) {
    const onMarker = event.target.matches(".marker");
    if (event.button || (onMarker && event.pointerType === "mouse")) return;
    if (event.isPrimary) this.pointers.clear();
    if (!onMarker) this.map.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, event);
  }

  // One pointer pans and two also zoom, so that what is between them stays there.
  slide(event) {
    const box = this.map.getBoundingClientRect();
    const before = grip([...this.pointers.values()], box);
    this.pointers.set(event.pointerId, event);
    const after = grip([...this.pointers.values()], box);
    const { view } = this;
    const { width } = bounded({ ...view, width: (view.width * before.spread) / after.spread }, box.width / box.height);
    const moved = (axis) => view[axis] + (before[axis] * view.width - after[axis] * width) / box.width;
    this.move({ x: moved("x"), y: moved("y"), width });
  }
}

// The middle of one or two pointers, from the middle of the box, and how far apart they are.
function grip([first, second = first], box) {
  return {
    x: (first.clientX + second.clientX - box.left - box.right) / 2,
    y: (first.clientY + second.clientY - box.top - box.bottom) / 2,
    spread: Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY) || 1,
  };
}

// The view that holds all the pins, with enough around them to tell where they are.
function fitted(pins, aspect) {
  if (!pins.length) return { x: WORLD.width / 2, y: WORLD.height / 2, width: WORLD.width };
  const extent = (axis) => [Math.min, Math.max].map((end) => end(...pins.map((pin) => pin[axis])));
  const [[west, east], [north, south]] = [extent("x"), extent("y")];
  const width = Math.max(1.3 * (east - west), 1.3 * (south - north) * aspect, 700);
  return { x: (west + east) / 2, y: (north + south) / 2, width };
}

function bounded(view, aspect) {
  const width = within(view.width, WORLD.narrowest, Math.max(WORLD.width, WORLD.height * aspect));
  const height = width / aspect;
  const inside = (centre, span, whole) => within(centre, span / 2, whole - span / 2);
  return { width, height, x: inside(view.x, width, WORLD.width), y: inside(view.y, height, WORLD.height) };
}

// A group stands at its first pin: the busiest place of the country that has the most stories.
function grouped(pins) {
  const [lands, places] = ["land", "place"].map((name) => Map.groupBy(pins, (pin) => pin[name]));
  const busier = (a, b) => lands.get(b.land).length - lands.get(a.land).length || places.get(b.place).length - places.get(a.place).length;
  const groups = [];
  for (const pin of pins.toSorted(busier)) {
    const near = groups.find(([first]) => Math.hypot(first.x - pin.x, first.y - pin.y) < MARKER_PIXELS);
    if (near) near.push(pin);
    else groups.push([pin]);
  }
  return groups;
}

// A dot would pass for a spot in the middle of a country, so a country's marker bears its code.
function labelled(group) {
  const [first] = group;
  const count = group.length > 99 ? "99+" : group.length > 1 ? group.length : "";
  const isOneCountry = isCountry(first) && group.every((pin) => pin.land === first.land);
  return isOneCountry ? `${first.land} ${count}`.trim() : count;
}

function described(group) {
  const places = [...new Set(group.map((pin) => pin.place))];
  const stories = group.length > 1 ? `${group.length} stories` : "1 story";
  return `${stories}: ${places.slice(0, 3).join(", ")}${places.length > 3 ? " and more" : ""}`;
}

// A card and its marker light up together.
function light({ target }) {
  for (const node of all(".lit")) node.classList.remove("lit");
  const story = target.closest(".card, .callout li")?.dataset.story;
  const stories = target.closest(".marker")?.stories ?? (story ? [story] : []);
  const markers = all(".marker").filter((marker) => marker.stories.includes(story));
  for (const node of [...stories.map(cardOf), ...markers]) node?.classList.add("lit");
}

function drawMaps() {
  for (const figure of all(".atlas")) (figure.atlas ??= new Atlas(figure)).draw();
}

document.addEventListener("pointerover", light);
document.addEventListener("focusin", light);
document.addEventListener("redraw", drawMaps);
drawMaps();

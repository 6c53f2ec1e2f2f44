// Draws a map's pins as markers. Pins that would overlap share one, and a marker opens the list of its stories.
"use strict";

const WORLD = { width: 3600, height: 1700, narrowest: 200 }; // in the units of world.svg
const MARKER_PIXELS = 28;
const SEVERITIES = ["low", "medium", "high", "critical"];

const project = ({ lat, lon }) => ({ x: (Number(lon) + 180) * 10, y: (84 - lat) * 12 });
const within = (value, low, high) => (low > high ? (low + high) / 2 : Math.min(Math.max(value, low), high));

class Atlas {
  moved = null; // the view, once the reader has chosen one
  selected = null; // a story of the marker whose list is open
  markers = new Map(); // by their first story, so that one keeps the focus through a redraw

  constructor(figure) {
    Object.assign(this, { figure, map: one(".map", figure), callout: one(".callout", figure) });
    new ResizeObserver(() => this.draw()).observe(this.map);
    for (const button of all("[data-zoom]", figure)) button.onclick = () => this.zoom(button.dataset.zoom);
    this.map.onkeydown = (event) => this.steer(event);
    this.map.ondblclick = (event) => event.target.matches(".marker") || this.zoomAt(event);
    this.map.onpointerdown = (event) => event.target.matches(".marker") || this.drag(event);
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
  }

  mark(groups) {
    const markers = new Map(groups.map((group) => [group[0].story, this.marker(group)]));
    for (const [story, marker] of this.markers) if (!markers.has(story)) marker.remove();
    this.markers = markers;
    const items = groups.find((group) => this.isOpen(group))?.map((pin) => pin.item.cloneNode(true)) ?? [];
    const unchanged = items.length === this.callout.children.length && items.every((item, place) => item.isEqualNode(this.callout.children[place]));
    if (!unchanged) this.callout.replaceChildren(...items);
    this.callout.hidden = !items.length;
  }

  marker(group) {
    const [first] = group;
    const marker = this.markers.get(first.story) ?? one(".markers", this.map).appendChild(element("button"));
    marker.stories = group.map((pin) => pin.story);
    marker.className = `marker ${SEVERITIES.findLast((level) => group.some((pin) => pin.severity === level))}`;
    marker.classList.toggle("fresh", marker.stories.some((story) => cardOf(story)?.matches(".fresh")));
    marker.textContent = group.length > 99 ? "99+" : group.length > 1 ? group.length : "";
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

  drag(start) {
    const { x, y, width } = this.view;
    const scale = width / this.map.clientWidth;
    this.map.setPointerCapture(start.pointerId);
    this.map.onpointermove = (now) => this.move({ x: x - (now.clientX - start.clientX) * scale, y: y - (now.clientY - start.clientY) * scale });
    this.map.onlostpointercapture = () => (this.map.onpointermove = null);
  }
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

function grouped(pins) {
  const groups = [];
  for (const pin of pins) {
    const near = groups.find(([first]) => Math.hypot(first.x - pin.x, first.y - pin.y) < MARKER_PIXELS);
    if (near) near.push(pin);
    else groups.push([pin]);
  }
  return groups;
}

function described(group) {
  const places = [...new Set(group.map((pin) => pin.place))];
  const stories = group.length > 1 ? `${group.length} stories` : "1 story";
  return `${stories}: ${places.slice(0, 3).join(", ")}${places.length > 3 ? " and more" : ""}`;
}

const cardOf = (story) => document.getElementById(`card-${story}`);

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

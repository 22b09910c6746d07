// Making elements. Text goes in as text nodes, so nothing from a model is ever read as markup.

export const byId = (id) => document.getElementById(id);

export const html = (tag, ...rest) => filled(document.createElement(tag), ...rest);

export const svg = (tag, ...rest) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

function filled(element, attributes = {}, ...children) {
  element.append(...children.flat().filter((child) => child || child === 0));
  return set(element, attributes);
}

/** A function is a listener, `style` is a table of properties, and null or false removes the attribute. */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (value === null || value === false) element.removeAttribute(name);
    else if (element.getAttribute(name) !== `${value}`) element.setAttribute(name, value);
  }
  return element;
}

/** Never rounds a possibility to 0, or a doubt to 1. */
export function chance(p) {
  if (p > 1e-12 && p < 0.005) return "<0.01";
  return p < 1 - 1e-12 && p >= 0.995 ? ">0.99" : p.toFixed(2);
}

export const percent = (share) => `${100 * share}%`;

export const figure = (number, digits = 4) => (number === null ? "unbounded" : String(Number(number.toPrecision(digits))));

export const listing = (names) => new Intl.ListFormat("en-GB").format(names);

export const toggled = (names, name) => (names.includes(name) ? names.filter((own) => own !== name) : [...names, name]);

export const legendEntry = (kind, color, text) =>
  html("span", {}, html("i", { class: kind, style: { color } }), text);

/** Follow one press of the pointer: `move` is called once it has left the spot, and `click` if it never does. */
export function follow(press, move, click = () => {}) {
  if (press.button) return;
  const following = new AbortController();
  const options = { signal: following.signal };
  let moved = false;
  addEventListener("pointermove", (event) => {
    moved ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > 3;
    if (moved) move(event);
  }, options);
  addEventListener("pointerup", () => { following.abort(); if (!moved) click(); }, options);
  addEventListener("pointercancel", () => following.abort(), options);
}

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

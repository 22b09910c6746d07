// The list of examples.

import { byId, html } from "./dom.js";

const GROUPS = { first: "Start here", net: "Causal nets", agent: "Agents on maps", scene: "Scenes", other: "To look at" };
const FIRST = ["chain", "close-call", "double-prevention", "jenga", "wall-with-gap", "intended", "sprinkler", "firing-squad"];

const groupOf = ({ name, kind }) => (FIRST.includes(name) ? "first" : kind in GROUPS ? kind : "other");

export function fillGallery(examples, open) {
  const [gallery, search] = [byId("gallery"), byId("search")];
  const card = ({ name, description }) =>
    html("button", { "data-example": name, click: () => { gallery.close(); open(name); } },
      html("b", {}, name), html("span", {}, description));
  const list = () => {
    const wanted = search.value.toLowerCase();
    const found = examples.filter((own) => `${own.name} ${own.kind} ${own.description}`.toLowerCase().includes(wanted));
    const groups = Object.entries(GROUPS).flatMap(([kind, title]) => {
      const cards = found.filter((own) => groupOf(own) === kind).map(card);
      return cards.length ? [html("h2", {}, title), html("div", { class: "cards" }, cards)] : [];
    });
    byId("examples").replaceChildren(...(found.length ? groups : [html("p", {}, "No example has those words.")]));
  };
  list();
  search.addEventListener("input", list);
  search.form.addEventListener("submit", () => gallery.querySelector("[data-example]")?.click());
  byId("leave").addEventListener("click", () => gallery.close());
  byId("browse").addEventListener("click", () => gallery.showModal());
}

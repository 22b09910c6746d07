// A net: a card for each variable, whose values can be seen or set.

import { chance, html, legendEntry, percent, set, svg } from "./dom.js";

const [COLUMN, CARD, HEAD, ROW, BETWEEN, MARGIN] = [216, 184, 34, 26, 62, 24]; // pixels, before scaling
const SCALES = [0.62, 1.5];

export class NetBench {
  hint = "Click a value to see or set it (Shift does the other), and a name to ask about it. See the target to ask what caused it.";

  mode = "see";
  beliefs = {};

  constructor(stage, setting, change) {
    Object.assign(this, { stage, setting, change });
    this.cards = new Map(setting.variables.map((variable) => [variable.name, this.#card(variable)]));
    this.#layOut();
    this.edges = setting.edges.map((edge) => ({ ...edge, group: this.#edge(edge) }));
    const size = { width: this.width, height: this.height };
    this.board = html("div", { class: "board" }, svg("svg", size, this.edges.map(({ group }) => group)),
      [...this.cards.values()].map(({ element }) => element));
    this.room = html("div", { class: "room" }, this.board);
    stage.append(this.room);
    this.imagining = html("input", { type: "checkbox", id: "imagine", change: ({ target }) => change({ imagine: target.checked }) });
    this.assuming = html("input", { type: "checkbox", change: ({ target }) => change({ assume: target.checked ? "ordered" : null }) });
    this.controls = [
      html("div", { class: "switch", role: "radiogroup", "aria-label": "What a click does" }, this.#choice("see"), this.#choice("set")),
      html("label", { title: "What is seen is what really happened, and what is set is imagined" }, this.imagining, "counterfactual"),
      html("label", { title: "Settles what tables leave open: one uniform draw for each variable", hidden: !setting.tables && "" },
        this.assuming, "assume ordered"),
    ];
  }

  #choice(mode) {
    const input = html("input", { type: "radio", name: "mode", checked: mode === this.mode && "", change: () => (this.mode = mode) });
    return html("label", { id: `mode-${mode}` }, input, mode);
  }

  #card(variable) {
    const { name, states, values } = variable;
    const rows = states.map((state, index) => {
      const [bar, prior, number] = [html("i"), html("u", { hidden: "" }), html("b")];
      const click = (event) => this.#pick(name, values[index], (this.mode === "see") !== event.shiftKey ? "see" : "do");
      const button = html("button", { "data-state": state, title: state, click },
        html("span", {}, state), html("span", { class: "meter" }, bar, prior), number);
      return { state, value: values[index], button, bar, prior, number };
    });
    const tag = html("em");
    const head = html("button", { class: "head", title: name, click: () => this.change({ target: name }) }, html("span", {}, name), tag);
    const isYesOrNo = values[0] === false;
    const element = html("div", { "data-variable": name, role: "group", "aria-label": name }, head,
      (isYesOrNo ? rows.toReversed() : rows).map(({ button }) => button));
    return { ...variable, x: MARGIN + COLUMN * variable.x, height: HEAD + ROW * rows.length + 10, rows, tag, element };
  }

  /** Outside a counterfactual, a variable is either seen or set. */
  #pick(name, value, how) {
    const tables = { see: { ...this.state.see }, do: { ...this.state.do } };
    const again = tables[how][name] === value;
    for (const own of this.state.imagine ? [how] : ["see", "do"]) delete tables[own][name];
    if (!again) tables[how][name] = value;
    this.change(tables);
  }

  #layOut() {
    const cards = [...this.cards.values()];
    this.layers = [];
    let top = MARGIN;
    for (let layer = 0; layer <= Math.max(...cards.map((card) => card.layer)); layer++) {
      const height = Math.max(...cards.filter((card) => card.layer === layer).map((card) => card.height));
      this.layers.push({ top, bottom: top + height });
      top += height + BETWEEN;
    }
    [this.width, this.height] = [2 * MARGIN + COLUMN * this.setting.width, top - BETWEEN + MARGIN];
    for (const card of cards) {
      card.y = this.layers[card.layer].top;
      const style = { left: `${card.x - CARD / 2}px`, top: `${card.y}px`, width: `${CARD}px`, height: `${card.height}px` };
      set(card.element, { style });
    }
  }

  /** Arrows arrive side by side, in the order in which they come. */
  #edge(edge) {
    const [from, to] = [this.cards.get(edge.from), this.cards.get(edge.to)];
    const source = (own) => (own.bends.length ? MARGIN + COLUMN * own.bends.at(-1) : this.cards.get(own.from).x);
    const arriving = this.setting.edges.filter((own) => own.to === edge.to).sort((a, b) => source(a) - source(b));
    const x = to.x + (arriving.indexOf(edge) - (arriving.length - 1) / 2) * Math.min(40, 150 / arriving.length);
    const stops = [...edge.bends.map((bend) => MARGIN + COLUMN * bend), x];
    let [d, last] = [`M${from.x},${from.y + from.height}V${this.layers[from.layer].bottom}`, from.x];
    stops.forEach((stop, index) => {
      const [{ top, bottom }, arrives] = [this.layers[from.layer + index + 1], index === stops.length - 1];
      const middle = top - BETWEEN / 2 - 6;
      d += `C${last},${middle} ${stop},${middle} ${stop},${top - 12}V${arrives ? top - 6 : bottom}`;
      last = stop;
    });
    return svg("g", { "data-edge": `${edge.from}>${edge.to}` }, svg("path", { class: "wire", d }),
      svg("path", { class: "tip", d: edge.prevents ? `M${x - 10},${to.y - 8}h20v4h-20z` : `M${x},${to.y - 1}l-6.5,-12h13z` }),
      svg("path", { class: "snip", d: `M${x - 6},${to.y - 19}l12,12m0,-12l-12,12` }));
  }

  update(state) {
    this.state = state;
    [this.imagining.checked, this.assuming.checked] = [state.imagine, Boolean(state.assume)];
    for (const [name, { element, tag, rows }] of this.cards) {
      const [seen, isSet] = [Object.hasOwn(state.see, name), Object.hasOwn(state.do, name)];
      set(element, { class: `card ${isSet ? "set" : seen ? "seen" : ""} ${name === state.target ? "target" : ""}` });
      const sight = seen && (state.imagine && Object.keys(state.do).length ? `was ${state.see[name]}` : "seen");
      tag.textContent = [sight, isSet && "set"].filter(Boolean).join(", ");
      for (const { button, value } of rows) set(button, { "aria-pressed": `${(isSet ? state.do : state.see)[name] === value}` });
    }
    for (const { to, prevents, group } of this.edges) {
      set(group, { class: `edge ${Object.hasOwn(state.do, to) ? "cut" : prevents ? "prevents" : ""}` });
    }
    this.draw();
  }

  show({ beliefs }, isLatest) {
    const isBare = isLatest && !Object.keys({ ...this.state.see, ...this.state.do }).length;
    for (const [name, { rows, element }] of this.cards) {
      const known = Array.isArray(beliefs[name]);
      set(element, { title: known ? null : beliefs[name] });
      for (const { state, bar, prior, number } of rows) {
        const p = known ? (beliefs[name].find((own) => own.value === state)?.p ?? 0) : null;
        set(bar, { style: { width: percent(p ?? 0) } });
        number.textContent = known ? chance(p) : "?";
        if (isBare) set(prior, { hidden: false, style: { left: percent(p) } });
      }
    }
  }

  legend() {
    const prevents = this.edges.some((edge) => edge.prevents) ? [legendEntry("line", "#b3261e", "prevents")] : [];
    return [legendEntry("box", "#c3c9d2", "seen"), legendEntry("box", "#39414d", "set"),
      ...prevents, legendEntry("tick", "#22262b", "at first")];
  }

  draw() {
    const fit = Math.min(this.stage.offsetWidth / this.width, this.stage.offsetHeight / this.height);
    const scale = Math.min(Math.max(0.99 * fit, SCALES[0]), SCALES[1]);
    set(this.board, { style: { transform: `scale(${scale})`, width: `${this.width}px` } });
    set(this.room, { style: { width: `${scale * this.width}px`, height: `${scale * this.height}px` } });
  }
}

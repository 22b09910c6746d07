// An agent on a map: draw the path that it was seen to take.

import { ARROWS, follow, html, legendEntry, set, svg, toggled } from "./dom.js";
import { Floor, moveOf, same, track } from "./walks.js";

const TERRAINS = ["#eadbb8", "#cfe5c3", "#cddff2", "#e8d0e0", "#f3d2c1", "#dcdcdc"];
const FILLS = { thing: "#d5ecc8", key: "#ffd84d", door: "#c99a63", gate: "#d8c7ee", box: "#f0dfc0" };
const SPREAD = 0.26; // sampled ways are set off from the middles of cells by up to this much

export class MapBench {
  hint = "Drag from anywhere on the path to redraw it, or click a cell, or use the arrow keys and Backspace.";

  constructor(stage, setting, change) {
    Object.assign(this, { setting, change, floor: new Floor(setting) });
    this.initial = { path: setting.steps, cells: setting.cells };
    this.terrains = [...new Set(setting.marks.map(({ terrain }) => terrain))].filter((name) => name !== "floor");
    [this.trails, this.ahead, this.walked] = [svg("g", { class: "trails" }), svg("polyline", { class: "ahead" }), svg("polyline", { class: "walked" })];
    this.agent = svg("g", { class: "agent" }, svg("circle", { r: 0.3, class: "halo" }), svg("circle", { r: 0.19, class: "dot" }),
      svg("circle", { r: 0.43, class: "ring" }));
    this.marks = setting.marks.map((mark) => ({ ...mark, group: this.#mark(mark) }));
    const [[width, height], [x, y]] = [setting.size, setting.cells[0]];
    const layer = (solid) => this.marks.filter((mark) => isGround(mark) === solid).map(({ group }) => group);
    this.board = svg("svg", {
      viewBox: `-0.75 -0.75 ${width + 0.5} ${height + 0.5}`, tabindex: 0, role: "application", id: "map",
      "aria-label": "The map. Arrow keys add a step, and Backspace takes one back.",
      pointerdown: (event) => this.#press(event), keydown: (event) => this.#key(event),
    }, this.#ground(), layer(true), this.trails, this.ahead, this.walked,
    svg("circle", { class: "start", cx: x, cy: y, r: 0.13 }), layer(false), setting.fences.map(fence), this.agent);
    stage.append(this.board);
    this.controls = [html("button", { id: "clear", click: () => this.#walk(0, []) }, "Clear the path"),
      ...setting.pauses.map((action) => html("button", { click: () => this.#pause(action) }, action))];
    if (this.marks.some(isRemovable)) this.hint += " Click a named wall to remove it.";
  }

  #ground() {
    const [width, height] = this.setting.size;
    const rules = (count, rule) => Array.from({ length: count - 1 }, (_, index) => rule(index + 0.5)).join("");
    const d = rules(width, (x) => `M${x},-0.5v${height}`) + rules(height, (y) => `M-0.5,${y}h${width}`);
    return [svg("rect", { class: "floor", x: -0.5, y: -0.5, width, height }), svg("path", { class: "rules", d })];
  }

  #mark(mark) {
    const { cell, type, name, terrain } = mark;
    const square = (side, more) => svg("rect", { x: -side / 2, y: -side / 2, width: side, height: side, ...more });
    const tint = terrain !== "floor" && square(1, { fill: this.#tint(terrain), class: "tint" });
    const shape = isGround(mark) ? type !== "place" && square(1, { class: "solid" })
      : ["place", "thing", "key"].includes(type) ? svg("circle", { r: 0.36, class: "token" }) : square(0.76, { class: "token", rx: 0.08 });
    const size = Math.min(40, 105 / (name?.length ?? 1)); // in hundredths of a cell
    const text = name && shape && svg("text", { "font-size": size, transform: "scale(0.01)" }, name);
    const group = svg("g", { transform: `translate(${cell})`, "data-name": name, style: { "--own": FILLS[type] ?? "white" } },
      tint, name !== "S" && shape, name !== "S" && text, svg("title", {}, name ? `${name} (${type})` : terrain === "floor" ? type : terrain));
    const keydown = (event) => ["Enter", " "].includes(event.key) && this.#toggle(name);
    return isRemovable(mark) ? set(group, { tabindex: 0, role: "button", keydown }) : group;
  }

  #tint(terrain) {
    return TERRAINS[this.terrains.indexOf(terrain) % TERRAINS.length];
  }

  #toggle(name) {
    this.change({ remove: toggled(this.state.remove, name) });
  }

  /** Keep so many steps, and then go through these cells. A door is unlocked on the way. */
  #walk(kept, more, gesture) {
    const [path, cells] = [this.state.path.slice(0, kept), this.state.cells.slice(0, kept + 1)];
    for (const cell of more) {
      const [from, move] = [cells.at(-1), moveOf(cells.at(-1), cell)];
      const isDoor = this.marks.some((mark) => mark.type === "door" && same(mark.cell, cell));
      if (isDoor && !path.some((step, index) => step === `unlock-${moveOf(cells[index], cell)}`)) {
        path.push(`unlock-${move}`);
        cells.push(from);
      }
      path.push(move);
      cells.push(cell);
    }
    if (kept < this.state.path.length || more.length) this.change({ path, cells }, gesture);
  }

  #pause(action) {
    const { path, cells } = this.state;
    this.change({ path: [...path, action], cells: [...cells, cells.at(-1)] });
  }

  #cellAt({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.board.getScreenCTM().inverse());
    return [Math.round(x), Math.round(y)];
  }

  #press(press) {
    let last = this.#cellAt(press);
    const wall = this.marks.find((mark) => same(mark.cell, last) && isRemovable(mark));
    if (press.button || wall) return press.button || this.#toggle(wall.name);
    const step = this.state.cells.findLastIndex((cell) => same(cell, last));
    if (step >= 0) this.#walk(step, [], press);
    else this.#reach(last, press);
    follow(press, (event) => {
      const [cell, { cells }] = [this.#cellAt(event), this.state];
      if (same(cell, last)) return;
      last = cell;
      const before = cells.findLastIndex((own) => !same(own, cells.at(-1)));
      if (same(cell, cells[before])) this.#walk(before, [], press);
      else this.#reach(cell, press);
    });
  }

  #reach(cell, gesture) {
    this.#walk(this.state.path.length, this.floor.way(this.state.cells.at(-1), cell), gesture);
  }

  #key(event) {
    const [steps, from] = [this.state.path.length, this.state.cells.at(-1)];
    if (event.key in ARROWS) {
      const to = from.map((own, axis) => own + ARROWS[event.key][axis]);
      if (this.floor.allows(from, to)) this.#walk(steps, [to]);
    } else if (event.key === "Backspace" && steps) this.#walk(steps - 1, []);
    else return;
    event.preventDefault();
  }

  update(state) {
    this.state = state;
    this.#paint();
  }

  span() {
    return { length: this.state.path.length, inSteps: true, rest: this.state.path.length };
  }

  seek(step) {
    const { cells, path } = this.state;
    set(this.ahead, { points: track(cells).join(" ") });
    set(this.walked, { points: track(cells.slice(0, step + 1)).join(" ") });
    const covers = this.marks.some((mark) => same(mark.cell, cells[step]) && !isGround(mark) && mark.name !== "S");
    set(this.agent, { transform: `translate(${cells[step]})`, class: covers ? "agent around" : "agent" });
    set(this.trails, { display: step < path.length && "none" });
  }

  show({ answer, others, trails }) {
    this.answer = answer;
    this.goals = [answer, ...others].find(({ target }) => target === "goal")?.values;
    this.trails.replaceChildren(...trails.map(({ cells, value }, index) => {
      const [dx, dy] = [0.618, 0.4142].map((turn) => SPREAD * (2 * (((index + 1) * turn) % 1) - 1));
      const stroke = answer.values.find((own) => own.value === value)?.color ?? "#0072b2";
      return svg("polyline", { points: cells.map(([x, y]) => [x + dx, y + dy]).join(" "), stroke });
    }));
    this.#paint();
  }

  /** A goal takes its colour from the answer. */
  #paint() {
    for (const { name, type, group } of this.marks) {
      const color = this.goals?.find(({ value }) => value === name)?.color;
      const kind = `mark ${type} ${color ? "goal" : ""} ${this.state.remove.includes(name) ? "gone" : ""}`;
      set(group, { class: kind, style: { "--goal": color ?? "" } });
    }
  }

  legend() {
    const drawn = [...this.trails.children].some(({ points }) => points.length > 1);
    const ways = this.answer.query === "counterfactual" ? "ways it might have gone" : "ways it may go on";
    return [legendEntry("line", "#22262b", "watched path"), drawn && legendEntry("thin", "#0072b2", ways),
      ...this.terrains.map((name) => legendEntry("box", this.#tint(name), name))].filter(Boolean);
  }

  draw() {}
}

const isSolid = ({ type }) => type === "wall" || type === "glass";

const isGround = (mark) => isSolid(mark) || (mark.type === "place" && mark.terrain !== "floor");

const isRemovable = (mark) => isSolid(mark) && mark.name;

function fence([[ax, ay], [bx, by]]) {
  const [x, y, dx, dy] = [(ax + bx) / 2, (ay + by) / 2, (by - ay) / 2, (bx - ax) / 2];
  return svg("line", { class: "fence", x1: x - dx, y1: y - dy, x2: x + dx, y2: y + dy });
}

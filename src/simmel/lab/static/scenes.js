// A scene: bodies to drag, throw and take out.

import { Viewer } from "./camera.js";
import { Cloud } from "./cloud.js";
import { ARROWS, figure, follow, html, set, svg, toggled } from "./dom.js";

const GAP = 14; // pixels from a body's edge to the handle of its velocity, when that is zero
const [NUDGE, SHOVE] = [3, 18]; // pixels for an arrow key, and with Shift

export class SceneBench {
  hint = "Drag a body to move it, or the tip of its arrow to throw it. Click it to imagine it gone. " +
    "With the keyboard: Tab, the arrow keys and Enter.";

  time = 0;
  cloud = null;
  blamed = [];

  constructor(stage, setting, change) {
    Object.assign(this, { stage, setting, change });
    this.sprites = setting.things.map((thing) => this.#sprite(thing));
    this.links = setting.links.map(({ spring }) => svg("line", { class: spring ? "link spring" : "link" }));
    const layer = (...roles) => this.sprites.filter(({ thing }) => roles.includes(thing.role));
    this.canvas = html("canvas");
    const surface = svg("svg", { role: "group", "aria-label": "The scene" },
      layer("region").map(({ group }) => group), this.links,
      layer("fixed").map(({ group }) => group), layer("mover").flatMap(({ group, arrow }) => [group, arrow]));
    this.viewer = new Viewer(stage, surface, setting.view, () => this.draw());
    stage.append(this.canvas, surface, this.viewer.buttons);
    const fastest = Math.max(...setting.things.map(({ velocity }) => Math.hypot(...velocity)));
    const width = setting.view[1][0] - setting.view[0][0];
    this.seconds = fastest ? (0.12 * width) / fastest : setting.duration / 12; // an arrow reaches this far ahead
  }

  #sprite(thing) {
    const { name, role, color } = thing;
    const sprite = { thing, now: thing, shape: svg("path", { class: "shape" }), label: svg("text", {}, name) };
    sprite.exit = thing.exit && svg("path", { class: "exit" });
    sprite.group = svg("g", { "data-thing": name, style: { "--own": color } }, sprite.shape, sprite.exit, sprite.label);
    if (role !== "region") {
      const [pointerdown, keydown] = [(event) => this.#drag(event, sprite), (event) => this.#nudge(event, sprite)];
      set(sprite.group, { tabindex: 0, role: "button", pointerdown, keydown }).append(svg("title", {}, name));
    }
    if (role === "mover") {
      const [pointerdown, keydown] = [(event) => this.#throw(event, sprite), (event) => this.#steer(event, sprite)];
      [sprite.shaft, sprite.head] = [svg("path", { class: "shaft" }), svg("path", { class: "head" })];
      sprite.handle = svg("circle", { "data-arrow": name, r: 13, tabindex: 0, role: "button", pointerdown, keydown });
      sprite.arrow = svg("g", {}, sprite.shaft, sprite.head, sprite.handle);
    }
    return sprite;
  }

  update(state) {
    if (state.edits !== this.state?.edits) this.time = 0;
    this.state = state;
  }

  span() {
    return { length: this.setting.duration, inSteps: false, rest: this.time };
  }

  seek(time) {
    const moved = time !== this.time || !this.camera;
    this.time = time;
    if (moved) this.draw();
    else this.#place();
  }

  show(reply, isLatest) {
    if (!this.cloud && !Object.keys(this.state.edits).length) this.viewer.home = reply.view;
    this.cloud = new Cloud(reply, this.setting);
    this.sprites.forEach((sprite, index) => (sprite.now = reply.things[index]));
    if (isLatest) this.blamed = [];
    this.draw();
  }

  refuse(message) {
    this.blamed = message.split(/[^\p{L}\p{N}_]+/u);
    this.#place();
  }

  legend() {
    return this.cloud.legend();
  }

  colorOf(name) {
    return this.setting.blocks.includes(name) ? null : this.setting.things.find((thing) => thing.name === name)?.color;
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.stage;
    this.camera = this.viewer.camera();
    const size = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
    if (this.canvas.width !== size.width || this.canvas.height !== size.height) set(this.canvas, size);
    const context = this.canvas.getContext("2d");
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width, height);
    this.cloud?.draw(context, this.camera, this.time);
    this.#place();
  }

  #value({ now }, key) {
    return this.state.edits[`${now.name}.${key}`] ?? now[key];
  }

  #pose(sprite) {
    const { name, centre, position, angle } = sprite.now;
    const start = this.#value(sprite, "position").map((own, axis) => own + centre[axis] - position[axis]);
    return (this.time && this.cloud?.actual.pose(0, name, this.time)) || [...start, angle];
  }

  #place() {
    for (const sprite of this.sprites) {
      const { thing: { name, role, color, exit }, now: { pieces } } = sprite;
      const [pose, gone] = [this.#pose(sprite), this.state.remove.includes(name)];
      const [[x, y], d] = [this.camera.toScreen(pose), this.camera.outline(pieces)];
      const marks = [role, gone && "gone", this.blamed.includes(name) && "blamed", isDark(color) && "dark"];
      set(sprite.shape, { d, transform: `translate(${x} ${y}) rotate(${-pose[2]})` });
      set(sprite.group, { class: marks.filter(Boolean).join(" "), "aria-pressed": role !== "region" && `${gone}` });
      set(sprite.group, { "aria-label": `${name}, at ${this.#value(sprite, "position").map((own) => figure(own)).join(", ")}` });
      if (exit) set(sprite.exit, { d, transform: `translate(${this.camera.toScreen(exit)})` });
      this.#label(sprite, x, y, pose[2]);
      if (sprite.arrow) this.#aim(sprite, x, y, gone);
    }
    this.setting.links.forEach(({ ends }, index) => {
      const [[x1, y1], [x2, y2]] = ends.map((end) => this.camera.toScreen(this.#end(end)));
      set(this.links[index], { x1, y1, x2, y2, opacity: ends.some(({ body }) => this.state.remove.includes(body)) ? 0.2 : 1 });
    });
  }

  #end({ body, at }) {
    const [x, y, angle] = body ? this.#pose(this.sprites.find(({ thing }) => thing.name === body)) : [0, 0, 0];
    const [cos, sin] = [Math.cos((angle * Math.PI) / 180), Math.sin((angle * Math.PI) / 180)];
    return [x + cos * at[0] - sin * at[1], y + sin * at[0] + cos * at[1]];
  }

  /** A name goes inside its thing if it fits, and otherwise above. Walls go unnamed. */
  #label({ label, thing: { name, role }, now: { pieces, extent } }, x, y, angle) {
    const reach = (axis) => 2 * this.camera.scale * Math.max(...pieces.flatMap(({ corners, radius }) =>
      corners.map((corner) => Math.abs(corner[axis]) + radius)));
    const [width, height] = Math.abs(Math.sin((angle * Math.PI) / 180)) > 0.7 ? [reach(1), reach(0)] : [reach(0), reach(1)];
    const size = Math.min(name.length > 2 ? 17 : 24, 0.6 * height, (1.6 * width) / name.length);
    const inside = size >= 11 && pieces.length === 1;
    const above = Math.min(height / 2, extent * this.camera.scale) + 12;
    set(label, { x, y: inside ? y : y - above, "font-size": inside ? size : 14, class: inside ? "inside" : "above" });
    set(label, { display: role === "fixed" && !(inside && height > 30) && "none" });
  }

  #rim({ now }) {
    return Math.min(now.extent * this.camera.scale, 60);
  }

  #aim(sprite, x, y, gone) {
    const velocity = this.#value(sprite, "velocity");
    const length = Math.hypot(...velocity) * this.seconds * this.camera.scale;
    const [rim, turn] = [this.#rim(sprite), length ? -Math.atan2(velocity[1], velocity[0]) : -Math.PI / 4];
    const tip = rim + GAP + length;
    const transform = `translate(${x} ${y}) rotate(${(turn * 180) / Math.PI})`;
    set(sprite.arrow, { class: `arrow ${length ? "" : "still"}`, transform, display: (gone || this.time > 0) && "none" });
    set(sprite.shaft, { d: length ? `M${rim + 3},0H${tip - 6}` : "" });
    set(sprite.head, { d: `M${tip + 7},0l-15,-7.5v15z` });
    set(sprite.handle, { cx: tip, "aria-label": `velocity of ${sprite.thing.name}: ${velocity.map((own) => figure(own)).join(", ")}` });
  }

  #edit({ thing }, key, value, gesture, perPixel) {
    const rounded = value.map((own) => this.camera.rounded(own, perPixel));
    this.change({ edits: { ...this.state.edits, [`${thing.name}.${key}`]: rounded } }, gesture);
  }

  #move(sprite, [x, y], [right, down], gesture) {
    this.#edit(sprite, "position", [x + right / this.camera.scale, y - down / this.camera.scale], gesture);
  }

  /** Kept on the stage, so that nothing is dragged out of reach. */
  #pointer({ clientX, clientY }) {
    const { x, y, width, height } = this.stage.getBoundingClientRect();
    return [Math.min(Math.max(clientX - x, 0), width), Math.min(Math.max(clientY - y, 0), height)];
  }

  #drag(press, sprite) {
    const from = this.#value(sprite, "position");
    const move = (event) => {
      const [to, at] = [this.#pointer(event), this.#pointer(press)];
      this.#move(sprite, from, [to[0] - at[0], to[1] - at[1]], press);
    };
    follow(press, move, () => this.#toggle(sprite));
  }

  #nudge(event, sprite) {
    if (event.key in ARROWS) this.#move(sprite, this.#value(sprite, "position"), pixelsOf(event), sprite);
    else if (["Enter", " ", "Delete"].includes(event.key)) this.#toggle(sprite);
    else return;
    event.preventDefault();
  }

  #toggle({ thing }) {
    this.change({ remove: toggled(this.state.remove, thing.name) });
  }

  #throw(press, sprite) {
    const [x, y] = this.camera.toScreen(this.#pose(sprite));
    const perPixel = 1 / (this.seconds * this.camera.scale);
    follow(press, (event) => {
      const to = this.#pointer(event);
      const offset = [to[0] - x, y - to[1]];
      const share = Math.max(0, 1 - (this.#rim(sprite) + GAP) / Math.hypot(...offset));
      this.#edit(sprite, "velocity", offset.map((own) => own * share * perPixel), press, perPixel / 2);
    });
  }

  #steer(event, sprite) {
    const [[vx, vy], perPixel] = [this.#value(sprite, "velocity"), 1 / (this.seconds * this.camera.scale)];
    if (event.key in ARROWS) {
      const [right, down] = pixelsOf(event);
      this.#edit(sprite, "velocity", [vx + right * perPixel, vy - down * perPixel], sprite.arrow, perPixel / 2);
    } else if (event.key === "Delete") this.#edit(sprite, "velocity", [0, 0]);
    else return;
    event.preventDefault();
  }
}

const pixelsOf = ({ key, shiftKey }) => ARROWS[key].map((own) => own * (shiftKey ? SHOVE : NUDGE));

function isDark(color) {
  const [red, green, blue] = color.match(/\w\w/g).map((pair) => parseInt(pair, 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue < 145;
}

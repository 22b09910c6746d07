// Which part of a scene is in view.

import { follow, html } from "./dom.js";

/** From the scene's units, with y upwards, to pixels. */
export class Camera {
  constructor([[left, bottom], [right, top]], width, height) {
    const margin = 20;
    this.scale = Math.min((width - 2 * margin) / (right - left), (height - 2 * margin) / (top - bottom));
    this.x = width / 2 - (this.scale * (left + right)) / 2;
    this.y = height / 2 + (this.scale * (top + bottom)) / 2;
  }

  toScreen([x, y]) {
    return [this.x + this.scale * x, this.y - this.scale * y];
  }

  /** SVG path data for a thing's pieces, in pixels about its centre. */
  outline(pieces) {
    const pixels = ([x, y]) => [this.scale * x, -this.scale * y];
    return pieces.map(({ centre, radius, corners }) => {
      if (!radius) return `M${corners.map(pixels).join("L")}Z`;
      const [[x, y], r] = [pixels(centre), this.scale * radius];
      return `M${x - r},${y}a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0Z`;
    }).join("");
  }

  /** A number of the scene's, with no more digits than a pixel can show. */
  rounded(number, perPixel = 1 / this.scale) {
    const digits = Math.ceil(-Math.log10(perPixel) - 0.31);
    return Number(number.toFixed(Math.min(20, Math.max(0, digits))));
  }
}

/** Zooming with the wheel or the buttons, and panning by a drag on the background. `home` is the first view. */
export class Viewer {
  #own = null;

  constructor(stage, surface, home, changed) {
    Object.assign(this, { stage, home, changed });
    surface.addEventListener("pointerdown", (press) => press.target === surface && this.#pan(press));
    surface.addEventListener("wheel", (event) => {
      event.preventDefault();
      const { x, y } = stage.getBoundingClientRect();
      this.#zoom(1.002 ** -event.deltaY, [event.clientX - x, event.clientY - y]);
    }, { passive: false });
    const button = (text, title, click) => html("button", { title, "aria-label": title, click }, text);
    this.buttons = html("div", { class: "zoom" }, button("+", "Zoom in", () => this.#zoom(1.3)),
      button("−", "Zoom out", () => this.#zoom(1 / 1.3)), button("fit", "Fit the scene", () => this.#look(null)));
  }

  camera() {
    return new Camera(this.#own ?? this.home, this.stage.clientWidth, this.stage.clientHeight);
  }

  #look(view) {
    this.#own = view;
    this.changed();
  }

  #zoom(factor, [right, down] = [this.stage.clientWidth / 2, this.stage.clientHeight / 2]) {
    const [{ x, y, scale }, view] = [this.camera(), this.#own ?? this.home];
    const pivot = [(right - x) / scale, (y - down) / scale];
    const power = (factor * (this.home[1][0] - this.home[0][0])) / (view[1][0] - view[0][0]);
    if (power > 0.1 && power < 30) this.#look(view.map((corner) => corner.map((own, axis) => pivot[axis] + (own - pivot[axis]) / factor)));
  }

  #pan(press) {
    const [{ scale }, view] = [this.camera(), this.#own ?? this.home];
    follow(press, ({ clientX, clientY }) =>
      this.#look(view.map(([x, y]) => [x - (clientX - press.clientX) / scale, y + (clientY - press.clientY) / scale])));
  }
}

// The play button and the time slider. Time is in seconds, or in steps.

import { byId, set } from "./dom.js";

const STEPS_A_SECOND = 3;

export class Transport {
  #frame = 0;
  #inSteps = false;

  constructor(seek) {
    this.seek = seek;
    this.slider = byId("time");
    this.slider.addEventListener("input", () => this.go(this.slider.valueAsNumber));
    byId("play").addEventListener("click", () => (this.#frame ? this.#pause() : this.#play()));
  }

  /** `span` has `length`, `inSteps` and `rest`, the time that is shown while editing. Without one there is no time. */
  reset(span) {
    byId("transport").hidden = !span;
    if (!span) return this.#pause();
    this.#inSteps = span.inSteps;
    this.length = span.length;
    set(this.slider, { max: span.length, step: span.inSteps ? 1 : span.length / 200 });
    this.go(span.rest);
  }

  go(time) {
    this.#pause();
    this.#show(time);
  }

  #show(time) {
    this.slider.value = this.time = time;
    const text = this.#inSteps ? `step ${time} of ${this.length}` : `${time.toFixed(2)} s`;
    byId("clock").textContent = text;
    set(this.slider, { "aria-valuetext": text });
    this.seek(time);
  }

  #play() {
    const [from, start] = [this.time < this.length ? this.time : 0, performance.now()];
    const tick = () => {
      const seconds = (performance.now() - start) / 1000;
      const time = from + (this.#inSteps ? Math.floor(seconds * STEPS_A_SECOND) : seconds);
      if (time >= this.length) return this.go(this.length);
      this.#show(time);
      this.#frame = requestAnimationFrame(tick);
    };
    set(byId("play"), { class: "playing", "aria-label": "Pause" });
    tick();
  }

  #pause() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    set(byId("play"), { class: null, "aria-label": "Play" });
  }
}

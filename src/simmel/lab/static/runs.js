// Runs of a scene as the server packs them, and drawing them on a canvas.

export class Runs {
  constructor({ names, times, poses, values }) {
    const text = atob(poses);
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    Object.assign(this, { names, times, values, poses: new Float32Array(bytes.buffer) });
  }

  #offset(run, frame, body) {
    return 3 * ((run * this.times.length + frame) * this.names.length + body);
  }

  /** [x, y, angle], or null if the body is absent or has no track. */
  pose(run, name, time) {
    const { times, poses } = this;
    const body = this.names.indexOf(name);
    const next = times.findIndex((own) => own > time);
    const after = next < 0 ? times.length - 1 : next;
    const [from, to] = [this.#offset(run, after - 1, body), this.#offset(run, after, body)];
    if (body < 0 || Number.isNaN(poses[from] + poses[to])) return null;
    const share = (time - times[after - 1]) / (times[after] - times[after - 1]);
    const turn = ((((poses[to + 2] - poses[from + 2]) % 360) + 540) % 360) - 180;
    const along = (axis) => poses[from + axis] + share * (poses[to + axis] - poses[from + axis]);
    return [along(0), along(1), poses[from + 2] + share * turn];
  }

  /** The path on the screen. It breaks where a step is far longer than those around it, as through a teleport. */
  path(run, name, camera) {
    const [body, { poses }] = [this.names.indexOf(name), this];
    const points = this.times.map((_, frame) => {
      const at = this.#offset(run, frame, body);
      return camera.toScreen([poses[at], poses[at + 1]]);
    });
    const steps = points.map((point, index) => (index ? distance(point, points[index - 1]) : 0));
    const pen = new Pen();
    points.forEach((point, index) => {
      if (!index || steps[index] > 12 + 4 * Math.max(steps[index - 1], steps[index + 1] || 0)) pen.jump(point);
      else if (steps[index] > 0.01) pen.go(point);
    });
    return pen.finish();
  }
}

const distance = (a, b) => Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2);

/** Joins steps that go the same way into one line, since drawing takes time for each line. */
class Pen {
  #path = new Path2D();
  #from = null;
  #last = null;
  #heading = null;

  jump(point) {
    this.finish().moveTo(...point);
    this.#from = this.#last = point;
  }

  go(point) {
    if (this.#heading && !this.#isAhead(point)) this.finish();
    const [from, length] = [this.#from, distance(point, this.#from)];
    this.#heading ??= [(point[0] - from[0]) / length, (point[1] - from[1]) / length];
    this.#last = point;
  }

  #isAhead(point) {
    const [heading, from, last] = [this.#heading, this.#from, this.#last];
    const aside = (point[0] - from[0]) * heading[1] - (point[1] - from[1]) * heading[0];
    return Math.abs(aside) < 1 && (point[0] - last[0]) * heading[0] + (point[1] - last[1]) * heading[1] > 0;
  }

  finish() {
    if (this.#heading) this.#path.lineTo(...this.#last);
    [this.#from, this.#heading] = [this.#last, null];
    return this.#path;
  }
}

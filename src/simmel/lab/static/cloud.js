// The canvas under a scene's bodies: the sampled runs, and the path of the actual one.

import { legendEntry } from "./dom.js";
import { Runs } from "./runs.js";

const [INK, GREY, BLUE] = ["#22262b", "#6b727c", "#0072b2"];

export class Cloud {
  constructor({ answer, actual, cloud, named }, { things, blocks }) {
    Object.assign(this, { answer, things, blocks, actual: new Runs(actual), runs: new Runs(cloud) });
    this.focus = named.length ? named : cloud.names;
    this.colors = cloud.values.map((value) => answer.values.find((own) => own.value === value)?.color ?? BLUE);
  }

  /** At time 0 the ghosts show where the runs end, and later, where they are. */
  draw(context, camera, time) {
    const { runs, actual } = this;
    const count = this.colors.length;
    const moving = this.things.filter(({ name, role }) => role === "mover" && runs.names.includes(name));
    Object.assign(context, { lineJoin: "bevel", lineCap: "butt" });
    for (const { name, color, pieces } of moving.toSorted((a, b) => this.#tells(a.name) - this.#tells(b.name))) {
      const [tells, isBlock] = [this.#tells(name), this.blocks.includes(name)];
      const shape = new Path2D(camera.outline(pieces));
      for (let run = 0; run < count; run++) {
        context.strokeStyle = context.fillStyle = tells ? this.colors[run] : isBlock ? GREY : color;
        const strength = (tells ? 1 : 0.42) * Math.max(0.42, count ** -0.5);
        if (!isBlock) stroke(context, runs.path(run, name, camera), strength * (time ? 0.45 : 1), count > 1 ? 1 : 3);
        const pose = (time || tells || isBlock) && runs.pose(run, name, time || runs.times.at(-1));
        if (pose) ghost(context, camera, shape, pose, strength);
      }
      if (tells && !isBlock) this.#halo(context, camera, name, shape);
    }
    Object.assign(context, { strokeStyle: INK, lineCap: "round" });
    context.setLineDash([0.1, 6]);
    for (const { name } of moving.filter(({ name }) => !this.blocks.includes(name))) {
      stroke(context, actual.path(0, name, camera), 0.85, 2.6);
    }
    context.setLineDash([]);
  }

  /** A body that never stirs has no path to show its outcome, so it gets a ring. */
  #halo(context, camera, name, shape) {
    const { runs } = this;
    const still = this.colors.findIndex((_, run) => {
      const [first, ...later] = [0, 0.5, 1].map((share) => runs.pose(run, name, share * runs.times.at(-1)));
      return first && later.every((pose) => `${pose}` === `${first}`);
    });
    if (still < 0) return;
    context.strokeStyle = this.colors[still];
    placed(context, camera, runs.pose(still, name, 0), () => stroke(context, shape, 0.75, 16));
  }

  #tells(name) {
    return this.focus.includes(name);
  }

  legend() {
    const { values, target, query, actual } = this.answer;
    const colors = [...new Set(values.length ? values.map(({ color }) => color) : [BLUE])];
    const entries = colors.map((color) => {
      const own = values.filter((value) => value.color === color).map(({ value }) => value);
      const text = own.length === 1 ? `${target}: ${own[0]}` : actual !== null && own.length ? "another outcome" : "samples";
      return legendEntry("line", color, text);
    });
    const dotted = this.blocks.length < this.actual.names.length;
    const count = this.colors.length > 1 && legendEntry("none", GREY, `${this.colors.length} of the runs are drawn`);
    const path = dotted && legendEntry("dots", INK, query === "counterfactual" ? "what happened" : "without noise");
    return [path, ...entries, count].filter(Boolean);
  }
}

function stroke(context, path, alpha, width) {
  Object.assign(context, { globalAlpha: alpha, lineWidth: width });
  context.stroke(path);
}

function placed(context, camera, [x, y, angle], draw) {
  context.save();
  context.translate(...camera.toScreen([x, y]));
  context.rotate((-angle * Math.PI) / 180);
  draw();
  context.restore();
}

function ghost(context, camera, shape, pose, strength) {
  placed(context, camera, pose, () => {
    context.globalAlpha = 0.07 * strength;
    context.fill(shape);
    stroke(context, shape, 0.5 * strength, 1);
  });
}

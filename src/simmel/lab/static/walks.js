// Cells of a map and the steps between them.

const MOVES = {
  up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0],
  "up-left": [-1, -1], "up-right": [1, -1], "down-left": [-1, 1], "down-right": [1, 1],
};

export const same = (a, b) => `${a}` === `${b}`;

export const moveOf = (from, to) => Object.keys(MOVES).find((name) => same(MOVES[name], [to[0] - from[0], to[1] - from[1]]));

export class Floor {
  constructor({ size, marks, fences, diagonals }) {
    this.size = size;
    this.solid = new Set(marks.filter(({ type }) => type === "wall" || type === "glass").map(({ cell }) => `${cell}`));
    this.fences = new Set(fences.flatMap(([a, b]) => [`${a} ${b}`, `${b} ${a}`]));
    this.moves = Object.values(MOVES).slice(0, diagonals ? 8 : 4);
  }

  isFree(cell) {
    return cell.every((own, axis) => own >= 0 && own < this.size[axis]) && !this.solid.has(`${cell}`);
  }

  /** A diagonal cuts no corner. */
  allows(from, to) {
    return [to, [from[0], to[1]], [to[0], from[1]]].every((cell) => this.isFree(cell)) && !this.fences.has(`${from} ${to}`);
  }

  /** The cells of a shortest way, without the first. None if there is no way. */
  way(start, end) {
    const ways = new Map([[`${start}`, [start]]]);
    for (const way of ways.values()) {
      const last = way.at(-1);
      if (same(last, end)) return way.slice(1);
      for (const next of this.moves.map(([dx, dy]) => [last[0] + dx, last[1] + dy])) {
        if (!ways.has(`${next}`) && this.allows(last, next)) ways.set(`${next}`, [...way, next]);
      }
    }
    return [];
  }
}

/** Points along a walk. If it crosses itself it keeps to its right, so that a way back shows beside the way out. */
export function track(cells) {
  const walked = cells.filter((cell, index) => !index || !same(cell, cells[index - 1]));
  if (new Set(walked.map(String)).size === walked.length) return walked;
  return walked.slice(1).flatMap(([x, y], index) => {
    const [dx, dy] = [x - walked[index][0], y - walked[index][1]];
    return [0.88, 0.12].map((back) => [x - back * dx - 0.12 * dy, y - back * dy + 0.12 * dx]);
  });
}

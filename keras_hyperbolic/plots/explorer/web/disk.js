/**
 * A camera on the hyperbolic plane.
 *
 * Seen from the origin, deep nodes differ only in digits that a float lacks. So every node is
 * placed relative to an anchor, a node near the middle of the view, which changes as one moves.
 */

import { carry, compose, IDENTITY, inverse, reach, stride, withReach } from "./mobius.js";
import { NONE } from "./scene.js";

const NEW_ANCHOR_AT = 8;
const FURTHEST_FROM_ANCHOR = 18;
const LONGEST_FLIGHT = 12;
/** The wheel keeps some node at least this large, which is within 0.7 of the way to the rim. */
const LEAST_SCALE = 0.5;
/** At the rim itself, a pixel would be an endless way. */
const OUTERMOST_GRIP = 0.95;

export class Disk {
  constructor(scene) {
    this.origin = scene.count;
    this.steps = scene.positions;
    /** Where each node's step starts. */
    this.bases = scene.parents.map((parent) =>
      scene.space === "tree" && parent !== NONE ? parent : this.origin,
    );
    /** Each node's pixel, and how large things are there: 1 in the middle and 0 at the rim. */
    this.x = new Float64Array(scene.count);
    this.y = new Float64Array(scene.count);
    this.scale = new Float64Array(scene.count);
    this.frames = new Float64Array(4 * (scene.count + 1));
    this.view = IDENTITY;
    this.#anchorAt(this.origin);
  }

  resize(width, height) {
    this.middle = { x: width / 2, y: height / 2 };
    this.radius = Math.max(1, Math.min(width / 2 - 12, height / 2 - 20));
  }

  /** This is `compose(view, frame)` for every node, written out so that it allocates nothing. */
  project() {
    const { x, y, scale, middle, radius, frames: g } = this;
    const [f0, f1, f2, f3] = this.view;
    for (let node = 0, i = 0; node < x.length; node++, i += 4) {
      const ar = f0 * g[i] - f1 * g[i + 1] + f2 * g[i + 2] + f3 * g[i + 3];
      const ai = f0 * g[i + 1] + f1 * g[i] + f3 * g[i + 2] - f2 * g[i + 3];
      const br = f0 * g[i + 2] - f1 * g[i + 3] + f2 * g[i] + f3 * g[i + 1];
      const bi = f0 * g[i + 3] + f1 * g[i + 2] + f3 * g[i] - f2 * g[i + 1];
      // Beyond a distance of 700 the numbers overflow, and the node is left out.
      scale[node] = 1 / (ar * ar + ai * ai) || 0;
      x[node] = middle.x + radius * scale[node] * (br * ar - bi * ai);
      y[node] = middle.y - radius * scale[node] * (br * ai + bi * ar);
    }
  }

  drag(from, to) {
    this.#move(carry(this.#grip(from), this.#grip(to)));
  }

  /** The disk has one size, so to zoom in on a point is to go towards it. */
  zoom(at, factor) {
    const { x, y } = this.#grip(at);
    const step = Math.max(-0.5, Math.min(0.5, Math.log(factor)));
    const motion = carry({ x: x * step, y: y * step }, { x: 0, y: 0 });
    const [before, after] = [IDENTITY, motion].map((each) => this.#largestScaleAfter(each));
    if (after >= Math.min(before, LEAST_SCALE)) this.#move(motion);
  }

  /** A function from 0..1 that brings `node`, or for NONE the origin, to the middle. */
  flight(node) {
    const target = node === NONE ? this.origin : node;
    const seen = compose(this.view, this.#frame(target));
    const start = Number.isFinite(reach(seen)) ? seen : IDENTITY;
    const distance = Math.min(reach(start), LONGEST_FLIGHT);
    // Going round a loop turns the hyperbolic plane, so the way home turns it back.
    const turned = node === NONE ? 2 * Math.atan(start[1] / start[0]) : 0;
    this.#anchorAt(target);
    return (progress) => {
      const turn = stride(0, -progress * turned);
      this.view = compose(turn, withReach(start, distance * (1 - progress)));
    };
  }

  traceGround(path) {
    path.arc(this.middle.x, this.middle.y, this.radius, 0, 2 * Math.PI);
  }

  /** The geodesic from p to q is an arc that leaves its chord at an angle of arg(1 − p̄ q). */
  traceLink(path, from, to) {
    const { x, y } = this;
    const p = this.#point({ x: x[from], y: y[from] });
    const q = this.#point({ x: x[to], y: y[to] });
    const bend = Math.atan2(p.x * q.y - p.y * q.x, 1 - p.x * q.x - p.y * q.y);
    const [dx, dy] = [x[to] - x[from], y[to] - y[from]];
    path.moveTo(x[from], y[from]);
    // A line is quicker to draw, and this one strays from the arc by under half a pixel.
    if (bend ** 2 * (dx ** 2 + dy ** 2) < 3) return path.lineTo(x[to], y[to]);
    const handle = 1 / (3 * Math.cos(bend / 2) ** 2);
    const [cos, sin] = [handle * Math.cos(bend), handle * Math.sin(bend)];
    path.bezierCurveTo(
      x[from] + dx * cos + dy * sin,
      y[from] + dy * cos - dx * sin,
      x[to] - dx * cos + dy * sin,
      y[to] - dy * cos - dx * sin,
      x[to],
      y[to],
    );
  }

  #point({ x, y }) {
    return { x: (x - this.middle.x) / this.radius, y: (this.middle.y - y) / this.radius };
  }

  #grip(pixel) {
    const { x, y } = this.#point(pixel);
    const inward = Math.min(1, OUTERMOST_GRIP / Math.hypot(x, y));
    return { x: x * inward, y: y * inward };
  }

  #largestScaleAfter(motion) {
    const { view } = this;
    this.view = compose(motion, view);
    this.project();
    this.view = view;
    return this.scale.reduce((a, b) => Math.max(a, b));
  }

  #move(motion) {
    this.view = compose(motion, this.view);
    if (reach(this.view) < NEW_ANCHOR_AT) return;
    this.project();
    const nearest = this.scale.indexOf(this.scale.reduce((a, b) => Math.max(a, b)));
    const view = compose(this.view, this.#frame(nearest));
    this.view = withReach(view, Math.min(reach(view), FURTHEST_FROM_ANCHOR));
    this.#anchorAt(nearest);
  }

  /** Finds each node's frame, the motion from the anchor to it, along the shortest way there. */
  #anchorAt(anchor) {
    if (anchor === this.anchor) return;
    const { steps, bases, origin, frames } = this;
    const place = (node, from, motion) => frames.set(compose(this.#frame(from), motion), 4 * node);
    const placed = new Set();
    frames.set(IDENTITY, 4 * anchor);
    for (let node = anchor; node !== origin; node = bases[node]) {
      place(bases[node], node, inverse(stride(...steps[node])));
      placed.add(node);
    }
    for (let node = 0; node < origin; node++) {
      if (!placed.has(node)) place(node, bases[node], stride(...steps[node]));
    }
    this.anchor = anchor;
  }

  #frame(node) {
    const [g, i] = [this.frames, 4 * node];
    return [g[i], g[i + 1], g[i + 2], g[i + 3]];
  }
}

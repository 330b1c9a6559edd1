/** A camera on the flat plane, with the same methods as the disk's. */

import { NONE } from "./scene.js";

/** About how many points are in view after a flight to one. */
const CLOSE_UP = 250;
const ZOOMS = [0.4, 1e9];
const FEWEST_IN_VIEW = 3;

export class Plane {
  constructor(scene) {
    this.positions = scene.positions;
    this.x = new Float64Array(scene.count);
    this.y = new Float64Array(scene.count);
    this.scale = new Float64Array(scene.count);
    const [across, up] = [0, 1].map((axis) => extent(scene.positions.map((p) => p[axis])));
    this.spans = { x: across.span, y: up.span };
    this.overview = { x: across.middle, y: up.middle, zoom: 1 };
    this.view = { ...this.overview };
  }

  resize(width, height) {
    this.middle = { x: width / 2, y: height / 2 };
    const fit = Math.min(width / this.spans.x, height / this.spans.y);
    this.fit = Number.isFinite(fit) && fit > 0 ? 0.92 * fit : 1;
  }

  project() {
    const { x, y, scale, middle, view, unit } = this;
    const size = Math.min(1, view.zoom * Math.sqrt(200 / x.length));
    this.positions.forEach((position, node) => {
      const [dx, dy] = [(position[0] - view.x) * unit, (position[1] - view.y) * unit];
      x[node] = middle.x + dx;
      y[node] = middle.y - dy;
      scale[node] = Math.abs(dx) < middle.x && Math.abs(dy) < middle.y ? size : 0;
    });
  }

  /** Pixels for each unit of length. */
  get unit() {
    return this.fit * this.view.zoom;
  }

  drag(from, to) {
    this.view.x -= (to.x - from.x) / this.unit;
    this.view.y += (to.y - from.y) / this.unit;
  }

  /** It stops zooming in where the last few points would leave the view. */
  zoom(at, factor) {
    const [start, before] = [{ ...this.view }, this.#countInView()];
    this.drag(at, this.middle);
    this.view.zoom = Math.max(ZOOMS[0], Math.min(ZOOMS[1], this.view.zoom * factor));
    this.drag(this.middle, at);
    if (this.#countInView() < Math.min(before, FEWEST_IN_VIEW)) this.view = start;
  }

  /** Ends with `node` in the middle and `others` in view, or for NONE with all in view. */
  flight(node, others = []) {
    return this.#flightTo(node === NONE ? this.overview : this.#closeUp(node, others));
  }

  /** Ends with nearly all of `nodes` in view. A topic always has a few strays. */
  flightOver(nodes) {
    const [across, up] = [0, 1].map((axis) => {
      const values = Float64Array.from(nodes, (node) => this.positions[node][axis]).sort();
      const strays = Math.floor(values.length / 8);
      return extent(values.subarray(strays, values.length - strays));
    });
    const zoom = Math.min(0.6 * this.#zoomFor(across.span, up.span), this.#closest);
    return this.#flightTo({ x: across.middle, y: up.middle, zoom: Math.max(1, zoom) });
  }

  traceGround(path) {
    path.rect(-1, -1, 2 * this.middle.x + 2, 2 * this.middle.y + 1);
  }

  traceLink(path, from, to) {
    path.moveTo(this.x[from], this.y[from]);
    path.lineTo(this.x[to], this.y[to]);
  }

  get #closest() {
    return Math.max(1, Math.sqrt(this.x.length / CLOSE_UP));
  }

  #zoomFor(width, height) {
    return (2 * Math.min(this.middle.x / width, this.middle.y / height)) / this.fit;
  }

  #closeUp(node, others) {
    const [x, y] = this.positions[node];
    const furthest = (axis, from) =>
      Math.max(0, ...others.map((other) => Math.abs(this.positions[other][axis] - from)));
    const holdsAll = 0.85 * this.#zoomFor(2 * furthest(0, x), 2 * furthest(1, y));
    return { x, y, zoom: Math.min(holdsAll, Math.max(this.view.zoom, this.#closest)) };
  }

  #flightTo(end) {
    const start = { ...this.view };
    return (progress) => {
      const between = (a, b) => a + (b - a) * progress;
      const zoom = 1 / between(1 / start.zoom, 1 / end.zoom);
      this.view = { x: between(start.x, end.x), y: between(start.y, end.y), zoom };
    };
  }

  #countInView() {
    this.project();
    return this.scale.reduce((count, scale) => count + (scale > 0), 0);
  }
}

function extent(values) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  return { middle: (low + high) / 2, span: high - low };
}

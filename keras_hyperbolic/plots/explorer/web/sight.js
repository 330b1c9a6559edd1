/** Which nodes are worth drawing from where the camera stands, and how large. */

import { NONE } from "./scene.js";

const MOST_LINKED = 1200;
const MOST_LOOSE = 20000;
const SAMPLE = 2500;

export class Sight {
  constructor(scene, camera) {
    this.camera = camera;
    this.bulk = Float64Array.from(scene.weights, Math.sqrt);
    this.dots = Float64Array.from(scene.weights, (weight, node) =>
      scene.isUnnamed(node) ? 1.5 : 3.6 + Math.log10(weight) * 1.2,
    );
    this.budget = scene.clusters.length || scene.items ? MOST_LOOSE : MOST_LINKED;
    this.nodes = [];
  }

  /** Large subtrees show from afar, and leaves only from near by. */
  prominence(node) {
    return this.camera.scale[node] * this.bulk[node];
  }

  dotRadius(node) {
    return Math.max(0.8, this.dots[node] * Math.sqrt(this.camera.scale[node]));
  }

  update() {
    this.camera.project();
    const least = Math.max(this.#leastProminence(), Number.MIN_VALUE);
    const { bulk, budget } = this;
    const { scale } = this.camera;
    const nodes = [];
    for (let node = 0; node < bulk.length && nodes.length < 2 * budget; node++) {
      if (scale[node] * bulk[node] >= least) nodes.push(node);
    }
    this.nodes = nodes;
  }

  /** The node drawn nearest a pixel, or NONE. A larger dot counts as nearer. */
  nodeAt({ x, y }, within) {
    let [found, least] = [NONE, within];
    for (const node of this.nodes) {
      const apart = Math.hypot(this.camera.x[node] - x, this.camera.y[node] - y);
      const gap = apart - this.dotRadius(node);
      if (gap < least) [found, least] = [node, gap];
    }
    return found;
  }

  /** What about fills the budget, judged by a sample so that a frame need not sort every node. */
  #leastProminence() {
    const count = this.bulk.length;
    if (count <= this.budget) return 0;
    const stride = Math.ceil(count / SAMPLE);
    const sample = new Float64Array(Math.floor(count / stride));
    for (let i = 0; i < sample.length; i++) sample[i] = this.prominence(i * stride);
    return sample.sort().at(-Math.floor(this.budget / stride));
  }
}

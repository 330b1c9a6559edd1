/** Draws a frame: the ground, the links, the dots, what is selected, and the labels. */

import { Labels } from "./labels.js";
import { NONE } from "./scene.js";
import { groupColour, readTheme } from "./theme.js";

/** In pixels. The dots at its ends would hide a shorter one. */
const SHORTEST_LINK = 4;
const MOST_CHILDREN = 100;
const MOST_CANDIDATES = 250;
const PIXELS_A_LABEL = 7500;
/** A map of clusters names its documents only when so few are in view. */
const FEW_DOCUMENTS = 400;
/** Finer topics are named from this zoom on, and the clusters until the next. */
const FINER_ZOOMS = [1.5, 2.5];
const MOST_TOPS = 40;

export class Painter {
  constructor(canvas, scene, camera, sight) {
    Object.assign(this, { canvas, scene, camera, sight, context: canvas.getContext("2d") });
  }

  resize() {
    const { canvas } = this;
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.camera.resize(this.width, this.height);
    this.theme = readTheme();
  }

  /** `selection` may be null. Unless `topic` is NONE, the others are dimmed. */
  paint(selection, topic) {
    this.context.clearRect(0, 0, this.width, this.height);
    this.#ground();
    const groups = Map.groupBy(this.sight.nodes, (node) => groupColour(this.scene.groups[node]));
    for (const [colour, nodes] of groups) this.#links(this.#upward(nodes), colour, 1, 0.45);
    if (this.scene.items) this.#links(this.scene.links, this.theme.faint, 1, 0.3);
    if (selection) this.#selectedLinks(selection);
    for (const [colour, nodes] of groups) this.#dots(nodes, colour, topic);
    this.labels = new Labels(this.context, this.theme, this.width, this.height);
    if (selection) this.#selected(selection);
    else this.#topLabels();
    this.#topicLabels(topic);
    this.#otherLabels(topic);
  }

  #ground() {
    const { context, theme } = this;
    Object.assign(context, { fillStyle: theme.ground, strokeStyle: theme.rule, lineWidth: 1 });
    context.beginPath();
    this.camera.traceGround(context);
    context.fill();
    context.stroke();
  }

  #upward(nodes) {
    const { parents } = this.scene;
    return nodes.filter((node) => parents[node] !== NONE).map((node) => [node, parents[node]]);
  }

  /** One stroke for each: a path of many crossing curves is far slower to fill in. */
  #links(pairs, strokeStyle, lineWidth, globalAlpha = 1) {
    const { context } = this;
    const { x, y } = this.camera;
    Object.assign(context, { strokeStyle, lineWidth, globalAlpha });
    for (const [from, to] of pairs) {
      if (Math.abs(x[from] - x[to]) + Math.abs(y[from] - y[to]) < SHORTEST_LINK) continue;
      context.beginPath();
      this.camera.traceLink(context, from, to);
      context.stroke();
    }
    context.globalAlpha = 1;
  }

  #selectedLinks({ node, path, parents, children }) {
    const { accent, ink } = this.theme;
    const below = children.slice(0, MOST_CHILDREN).map((child) => [node, child]);
    this.#links(below, ink, 1, Math.min(0.6, 12 / below.length));
    this.#links(this.#upward([...path, node]), accent, 2);
    this.context.setLineDash([5, 4]);
    const others = parents.filter((x) => x !== this.scene.parents[node]).map((x) => [node, x]);
    this.#links(others, accent, 1.2);
    this.context.setLineDash([]);
  }

  #dots(nodes, colour, topic) {
    const { context, camera, scene, sight } = this;
    context.fillStyle = colour;
    for (const node of nodes) {
      const [x, y, radius] = [camera.x[node], camera.y[node], sight.dotRadius(node)];
      context.globalAlpha = topic === NONE || scene.topicsOf(node).includes(topic) ? 1 : 0.12;
      if (radius < 1.3) {
        context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius); // Quicker, and alike.
      } else {
        context.beginPath();
        context.arc(x, y, radius, 0, 2 * Math.PI);
        context.fill();
      }
    }
    context.globalAlpha = 1;
  }

  #selected({ node, parents, children, neighbours }) {
    const { accent, ink } = this.theme;
    for (const other of neighbours) {
      const general = this.scene.isMoreGeneral(other, node);
      this.#ring(other, general ? accent : ink, general ? 2 : 1);
    }
    this.#ring(node, accent, 2.5);
    const family = [...parents, ...children.slice(0, MOST_CANDIDATES)];
    this.#label(node, { size: 15, bold: true, colour: accent, always: true }, 4);
    for (const other of [...family.slice(0, 30), ...neighbours])
      this.labels.spare(this.#dot(other));
    for (const other of parents) this.#label(other, { size: 13, bold: true, colour: accent });
    for (const other of family) this.#label(other, { size: 13 });
    for (const other of neighbours) this.#label(other, { size: 12 }, 3);
  }

  #ring(node, strokeStyle, lineWidth) {
    const { x, y, radius } = this.#dot(node, 3);
    Object.assign(this.context, { strokeStyle, lineWidth });
    this.context.beginPath();
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
    this.context.stroke();
  }

  #topLabels() {
    const tops = this.scene.tops.slice(0, MOST_TOPS).filter((top) => this.camera.scale[top] > 0.02);
    const style = { size: this.width < 600 ? 11 : 13, bold: true, inward: true };
    for (const node of tops) this.#label(node, style);
  }

  #topicLabels(chosen) {
    const { scene, camera } = this;
    const [zoom, narrow] = [camera.view.zoom ?? 1, this.width < 600];
    scene.topics.forEach(({ words, middle }, topic) => {
      if (!camera.scale[middle]) return;
      const broad = topic < scene.clusters.length;
      const divided = scene.topicsOf(middle).length > 1;
      const due = broad ? zoom < FINER_ZOOMS[1] || !divided : zoom >= FINER_ZOOMS[0];
      const within = chosen === NONE || scene.topicsOf(middle).includes(chosen);
      if (topic !== chosen && !(due && within)) return;
      const place = { x: camera.x[middle], y: camera.y[middle], radius: 0, topic };
      const size = (narrow ? 11 : 13) + (broad && zoom >= FINER_ZOOMS[0] ? 2 : 0);
      this.labels.offer(words.slice(0, narrow ? 2 : 3).join(" "), place, { size, bold: true });
    });
  }

  #otherLabels(topic) {
    const { scene, sight, labels, theme } = this;
    // In the disk every point is in view, but most are at the rim.
    const close = (node) => scene.space === "plane" || this.camera.scale[node] > 0.3;
    if (scene.topics.length && sight.nodes.filter(close).length > FEW_DOCUMENTS) return;
    const shown = (x) => scene.label(x) && (topic === NONE || scene.topicsOf(x).includes(topic));
    const nodes = sight.nodes.filter(scene.topics.length || scene.items ? shown : () => true);
    const most = Math.max(25, (this.width * this.height) / PIXELS_A_LABEL);
    const ranked = nodes.sort((a, b) => sight.prominence(b) - sight.prominence(a));
    for (const node of ranked.slice(0, 20)) labels.spare(this.#dot(node));
    for (const node of ranked.slice(0, MOST_CANDIDATES)) {
      if (labels.boxes.length >= most) return;
      const near = this.camera.scale[node] > 0.3 || sight.prominence(node) > 6;
      const large = near && !scene.topics.length;
      this.#label(node, large ? { size: 13 } : { size: 11, colour: theme.faint });
    }
  }

  #label(node, style, margin = 0) {
    if (!this.camera.scale[node] || this.labels.boxes.some((box) => box.node === node)) return;
    const text = this.scene.label(node);
    if (text) this.labels.offer(text, this.#dot(node, margin), style);
  }

  #dot(node, margin = 0) {
    const radius = this.sight.dotRadius(node) + margin;
    return { node, x: this.camera.x[node], y: this.camera.y[node], radius };
  }
}

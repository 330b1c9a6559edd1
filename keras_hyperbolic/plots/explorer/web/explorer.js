/** The page's state, and what each action does to it. */

import { readAddress, writeAddress } from "./address.js";
import { Disk } from "./disk.js";
import { byId, element } from "./dom.js";
import { shortened } from "./labels.js";
import { Painter } from "./painter.js";
import { Panel } from "./panel.js";
import { Plane } from "./plane.js";
import { NONE } from "./scene.js";
import { Sight } from "./sight.js";

const FLIGHT_MS = 550;

export class Explorer {
  selection = null;
  /** The topic that stands out, as a place in `scene.topics`. */
  topic = NONE;
  #flight = null;
  #frameIsDue = false;

  constructor(scene, canvas) {
    this.scene = scene;
    this.canvas = canvas;
    this.camera = scene.space === "plane" ? new Plane(scene) : new Disk(scene);
    this.sight = new Sight(scene, this.camera);
    this.painter = new Painter(canvas, scene, this.camera, this.sight);
    this.panel = new Panel(scene, this);
  }

  resize() {
    this.painter.resize();
    this.#paint();
  }

  followAddress(animate) {
    const { key, topic: name } = readAddress();
    const node = this.scene.find(key);
    const topic = this.scene.topics.findIndex((each) => each.name === name && each.members.length);
    if (topic === NONE) this.#goTo(node, animate);
    else this.#goToTopic(topic, animate);
    this.panel.returnToPlace();
    if (key && node === NONE) this.panel.warn(`No point here has the key “${key}”.`);
    if (name && topic === NONE) this.panel.warn(`No topic here is called “${name}”.`);
  }

  select(node) {
    writeAddress(node === NONE ? {} : { key: this.scene.keys[node] });
    this.#goTo(node, true);
  }

  home() {
    byId("search").value = "";
    byId("search").dispatchEvent(new Event("input"));
    this.select(NONE);
  }

  /** Goes to a topic and dims the others. */
  showTopic(topic) {
    writeAddress({ topic: this.scene.topics[topic].name });
    this.#goToTopic(topic, true);
  }

  drag(from, to) {
    this.#flight = null;
    this.camera.drag(from, to);
    this.#redraw();
  }

  zoom(at, factor) {
    this.#flight = null;
    this.camera.zoom(at, factor);
    this.#redraw();
  }

  pick(at, within) {
    const { node, topic } = this.#targetAt(at, within);
    if (topic !== undefined) this.showTopic(topic);
    else if (node !== NONE) this.select(node);
  }

  /** Names the node under the pointer. `at` is null when there is no pointer. */
  hover(at) {
    const { scene, canvas } = this;
    const [{ node = NONE, topic }, tip] = [at ? this.#targetAt(at, 8) : {}, byId("tip")];
    tip.hidden = node === NONE;
    canvas.classList.toggle("pointing", !tip.hidden || topic !== undefined);
    if (tip.hidden) return;
    const name = element("bdi", {}, shortened(scene.name(node), 300));
    tip.replaceChildren(name, element("small", {}, shortened(scene.context(node), 120)));
    const below = at.y + 18 + tip.offsetHeight < canvas.clientHeight;
    tip.style.left = `${Math.min(at.x + 12, canvas.clientWidth - tip.offsetWidth)}px`;
    tip.style.top = `${below ? at.y + 18 : at.y - 8 - tip.offsetHeight}px`;
  }

  /** A topic's label, which lies across its dots; a dot; a dot's label; or the nearest dot. */
  #targetAt(at, within) {
    const label = Number.isFinite(within) ? this.painter.labels.boxAt(at) : undefined;
    if (label?.topic !== undefined) return { topic: label.topic };
    const hit = this.sight.nodeAt(at, label ? 0.5 : within);
    return { node: hit === NONE && label ? label.node : hit };
  }

  #goToTopic(topic, animate) {
    const { camera, scene } = this;
    const { name, members, middle } = scene.topics[topic];
    [this.selection, this.topic] = [null, topic];
    this.panel.showTopic(topic);
    this.#entitle(name);
    this.#start(camera.flightOver?.(members) ?? camera.flight(middle), animate);
  }

  #entitle(name) {
    const { source, title } = this.scene;
    document.title = [shortened(name), source, title].filter(Boolean).join(" · ");
  }

  #goTo(node, animate) {
    const { scene } = this;
    this.selection = node === NONE ? null : scene.selection(node);
    this.topic = NONE;
    this.panel.show(this.selection);
    this.#entitle(node === NONE ? "" : scene.shortName(node));
    this.#start(this.camera.flight(node, this.selection?.neighbours), animate);
  }

  #start(move, animate) {
    const flies = animate && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.#flight = flies ? { move, start: performance.now() } : null;
    move(flies ? 0 : 1);
    this.#redraw();
  }

  #redraw() {
    this.hover(null);
    if (this.#frameIsDue) return;
    this.#frameIsDue = true;
    requestAnimationFrame(() => {
      this.#frameIsDue = false;
      if (this.#flight) this.#fly();
      this.#paint();
    });
  }

  #fly() {
    const time = Math.min(1, (performance.now() - this.#flight.start) / FLIGHT_MS);
    this.#flight.move(1 - (1 - time) ** 3);
    if (time < 1) this.#redraw();
    else this.#flight = null;
  }

  #paint() {
    this.sight.update();
    this.painter.paint(this.selection, this.topic);
  }
}

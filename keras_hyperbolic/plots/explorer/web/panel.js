/** The text beside the map: where to start, or all about the selected node. */

import { byId, element } from "./dom.js";
import { shortened } from "./labels.js";
import { groupColour } from "./theme.js";

const FIRST_ROWS = 12;
const MOST_TOP_ROWS = 40;
const MORE_ROWS = 500;

export class Panel {
  /** For each content that has been shown, how far its lists were opened and scrolled. */
  #places = new Map();
  #content;

  /** `actions` has `select(node)` and `showTopic(topic)`. */
  constructor(scene, actions) {
    Object.assign(this, { scene, actions, root: byId("panel") });
    this.hasRadii = scene.radii.some((radius) => radius !== scene.radii[0]);
  }

  show(selection) {
    this.#fill(selection?.node ?? "all", selection ? this.#details(selection) : this.#overview());
  }

  showTopic(topic) {
    const { scene } = this;
    const { words, members, middle } = scene.topics[topic];
    const [broad, title] = [scene.groups[middle], scene.items ? "Items" : "Documents"];
    const centralFirst = (a, b) => scene.apart(a, middle) - scene.apart(b, middle);
    const finer = [...scene.topics.keys()].filter(
      (other) =>
        other >= scene.clusters.length && scene.groups[scene.topics[other].middle] === topic,
    );
    this.#fill(`topic ${topic}`, [
      element("h2", { dir: "auto" }, words.join(" ")),
      element("small", {}, scene.sizeOf(topic)),
      broad !== topic && section("Part of", [broad], (other) => this.#topicRow(other)),
      section("Finer topics", finer, (other) => this.#topicRow(other)),
      section(title, members.toSorted(centralFirst), (node) => this.#row(node)),
    ]);
  }

  warn(message) {
    this.root.prepend(element("p", { role: "alert" }, shortened(message, 300)));
  }

  /** Opens and scrolls the lists as they were when this content was left. */
  returnToPlace() {
    const { top = 0, rows = [] } = this.#places.get(this.#content) ?? {};
    for (const [i, list] of this.root.querySelectorAll("ul").entries()) {
      list.extend((rows[i] ?? 0) - list.children.length);
    }
    this.root.scrollTop = top;
  }

  #fill(content, parts) {
    const { root } = this;
    const rows = [...root.querySelectorAll("ul")].map((list) => list.children.length);
    this.#places.set(this.#content, { top: root.scrollTop, rows });
    this.#content = content;
    // The button that was pressed is about to go, and the keyboard would lose its place.
    if (root.contains(document.activeElement)) root.focus({ preventScroll: true });
    root.replaceChildren(...parts.filter(Boolean));
    root.scrollTop = 0;
  }

  #overview() {
    const { scene } = this;
    const zoom = scene.space === "plane" ? ", scroll or pinch to zoom," : ",";
    const help = `Drag to move${zoom} and click a point to go to it. ${scene.radius_note}`;
    const topics = [...scene.clusters.keys()].filter((topic) => scene.topics[topic].members.length);
    const largest = [...scene.weights.keys()].filter(
      (node) => scene.weights[node] > 1 && !scene.isUnnamed(node),
    );
    const first = largest.sort((a, b) => scene.weights[b] - scene.weights[a]).slice(0, FIRST_ROWS);
    const topRow = (node) => withSwatch(this.#branchRow(node), scene.groups[node]);
    return [
      element("small", {}, help),
      section(
        scene.items ? "Labels" : "Topics",
        topics,
        (topic) => this.#topicRow(topic),
        MORE_ROWS,
      ),
      section(`Top categories (${scene.tops.length})`, scene.tops, topRow, MOST_TOP_ROWS),
      scene.tops.length < FIRST_ROWS / 2 && section("Start from", first, (x) => this.#branchRow(x)),
    ];
  }

  #details(selection) {
    const { scene } = this;
    const { node } = selection;
    const facts = [
      scene.keys[node] !== scene.shortName(node) && scene.keys[node],
      this.hasRadii && `trained radius ${scene.radii[node].toFixed(2)}`,
    ];
    const nearest = (other, place) => {
      const value = scene.values[node][place];
      const remarks = [
        other >= scene.count && "not drawn",
        scene.isMoreGeneral(other, node) && "more general",
        scene.items ? value.toPrecision(3) : value.toFixed(3),
        scene.radius_note && `radius ${scene.radii[other].toFixed(2)}`,
      ];
      return this.#row(other, remarks.filter(Boolean).join(" · "));
    };
    return [
      element("h2", { dir: "auto" }, shortened(scene.shortName(node), 1000)),
      element("p", { dir: "auto" }, scene.words[node] ?? scene.names[node].slice(1).join(", ")),
      scene.texts[node] && element("blockquote", { dir: "auto" }, scene.texts[node]),
      element("small", {}, facts.filter(Boolean).join(" · ")),
      section(scene.items ? "Label" : "Topic", scene.topicsOf(node), (topic) =>
        this.#topicRow(topic),
      ),
      ...this.#family(selection),
      section(`Nearest by ${scene.metric} (ringed)`, scene.neighbours[node], nearest),
      scene.radius_note && element("p", {}, element("small", {}, scene.radius_note)),
    ];
  }

  #family({ path, parents, children }) {
    const [row, branch] = [(node) => this.#row(node), (node) => this.#branchRow(node)];
    if (this.scene.relation === "similarity") return [];
    if (this.scene.relation === "graph") return [section("Links", [...parents, ...children], row)];
    const trail = section("Path", path, row, MORE_ROWS);
    trail?.classList.add("path");
    return [
      trail,
      section("Also under", parents.slice(1), row),
      section(`Children (${children.length.toLocaleString("en")})`, children, branch),
    ];
  }

  #branchRow(node) {
    const below = this.scene.relation === "hierarchy" ? this.scene.weights[node] - 1 : 0;
    return this.#row(node, below ? `${below.toLocaleString("en")} below` : "");
  }

  #row(node, remark) {
    const { scene, actions } = this;
    const name = element("bdi", {}, shortened(scene.shortName(node), 200));
    const words = scene.words[node] && element("small", { className: "words" }, scene.words[node]);
    return element(
      "button",
      {
        title: scene.keys[node],
        disabled: node >= scene.count,
        onclick: once(() => actions.select(node)),
      },
      element("span", {}, name, words),
      remark && element("small", {}, remark),
    );
  }

  #topicRow(topic) {
    const { words, members, middle } = this.scene.topics[topic];
    const button = element(
      "button",
      { onclick: once(() => this.actions.showTopic(topic)) },
      element("bdi", {}, words.join(" ")),
      element("small", {}, members.length.toLocaleString("en")),
    );
    return withSwatch(button, this.scene.groups[middle]);
  }
}

/** The second click of a double click would land on the row that took the first one's place. */
function once(action) {
  return (event) => event.detail < 2 && action();
}

function withSwatch(button, group) {
  const swatch = element("span", { className: "swatch" });
  swatch.style.background = groupColour(group);
  button.prepend(swatch);
  return button;
}

/** A titled list with a row for each item, of which only the first show until asked for. */
function section(title, items, row, first = FIRST_ROWS) {
  if (!items.length) return null;
  const list = element("ul", {});
  const more = element("button", { className: "more" });
  const extend = (count) => {
    const start = list.children.length;
    const rows = items
      .slice(start, start + Math.max(0, count))
      .map((item, i) => row(item, start + i));
    list.append(...rows.map((button) => element("li", {}, button)));
    const left = items.length - list.children.length;
    Object.assign(more, { textContent: `${left.toLocaleString("en")} more`, hidden: !left });
    return rows[0];
  };
  extend(first);
  list.extend = extend;
  more.onclick = () => extend(MORE_ROWS).focus();
  return element("section", {}, element("h3", {}, title), list, more);
}

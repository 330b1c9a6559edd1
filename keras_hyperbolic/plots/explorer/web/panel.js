/** The text beside the map: where to start, or all about the selected node. */

import { byId, element } from "./dom.js";
import { shortened } from "./labels.js";
import { NONE } from "./scene.js";
import { groupColour } from "./theme.js";

const FIRST_ROWS = 12;
const MORE_ROWS = 500;

export class Panel {
  /** `actions` has `select(node)` and `showCluster(group)`. */
  constructor(scene, actions) {
    Object.assign(this, { scene, actions, root: byId("panel") });
    this.hasRadii = scene.radii.some((radius) => radius !== scene.radii[0]);
  }

  show(selection) {
    const { root } = this;
    // The button that was pressed is about to go, and the keyboard would lose its place.
    if (root.contains(document.activeElement)) root.focus({ preventScroll: true });
    const parts = selection ? this.#details(selection) : this.#overview();
    root.replaceChildren(...parts.filter(Boolean));
    root.scrollTop = 0;
  }

  #overview() {
    const { scene } = this;
    const zoom = scene.space === "plane" ? ", scroll or pinch to zoom," : ",";
    const help = element("small", {}, `Drag to move${zoom} and click a point to go to it.`);
    if (scene.clusters.length) {
      const row = (group) => this.#clusterRow(group);
      return [help, section("Clusters", [...scene.clusters.keys()], row, MORE_ROWS)];
    }
    const largest = [...scene.weights.keys()].filter((node) => scene.weights[node] > 1);
    const first = largest.sort((a, b) => scene.weights[b] - scene.weights[a]).slice(0, FIRST_ROWS);
    return [help, section("Start from", first, (node) => this.#branchRow(node))];
  }

  #details(selection) {
    const { scene } = this;
    const { node } = selection;
    const facts = [
      scene.keys[node] !== scene.name(node) && scene.keys[node],
      this.hasRadii && `trained radius ${scene.radii[node].toFixed(2)}`,
    ];
    const words = scene.clusters[scene.groups[node]];
    const nearest = (other, place) => this.#row(other, scene.values[node][place].toFixed(3));
    return [
      element("h2", { dir: "auto" }, shortened(scene.name(node), 1000)),
      element("p", { dir: "auto" }, scene.names[node].slice(1).join(", ")),
      element("small", {}, facts.filter(Boolean).join(" · ")),
      words && section("Cluster", [scene.groups[node]], (group) => this.#clusterRow(group)),
      ...this.#family(selection),
      section(`Nearest by ${scene.metric} (ringed)`, scene.neighbours[node], nearest),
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
    return element(
      "button",
      {
        title: scene.keys[node],
        disabled: node >= scene.count,
        onclick: () => actions.select(node),
      },
      element("bdi", {}, shortened(scene.name(node), 200)),
      remark && element("small", {}, remark),
    );
  }

  #clusterRow(group) {
    const { scene, root, actions } = this;
    const swatch = element("span", { className: "swatch" });
    swatch.style.background = groupColour(group);
    const size = scene.groups.filter((other) => other === group).length;
    const button = element(
      "button",
      { ariaPressed: false },
      swatch,
      element("bdi", {}, scene.clusters[group].join(" ")),
      element("small", {}, size.toLocaleString("en")),
    );
    button.onclick = () => {
      const press = button.ariaPressed === "false";
      for (const other of root.querySelectorAll("[aria-pressed]")) other.ariaPressed = false;
      button.ariaPressed = press;
      actions.showCluster(press ? group : NONE);
    };
    return button;
  }
}

/** A titled list with a row for each item, of which only the first show until asked for. */
function section(title, items, row, first = FIRST_ROWS) {
  if (!items.length) return null;
  const list = element("ul", {});
  const more = element("button", { className: "more" });
  const extend = (count) => {
    const start = list.children.length;
    const rows = items.slice(start, start + count).map((item, i) => row(item, start + i));
    list.append(...rows.map((button) => element("li", {}, button)));
    const left = items.length - list.children.length;
    Object.assign(more, { textContent: `${left.toLocaleString("en")} more`, hidden: !left });
    return rows[0];
  };
  extend(first);
  more.onclick = () => extend(MORE_ROWS).focus();
  return element("section", {}, element("h3", {}, title), list, more);
}

/** The data that scenes.py wrote, and how its nodes are related. A node is a row's number. */

export const NONE = -1;
const FEWEST_TYPICAL = 5;
const BETWEEN_PARTS = /(?<=[/\\#:_-])/;

export async function loadScene(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Scene(await new Response(stream).json());
}

class Scene {
  constructor(fields) {
    Object.assign(this, fields);
    /** How many nodes are drawn. Any later keys are neighbours that have no place. */
    this.count = this.parents.length;
    /** The clusters, and then the finer topics within them. */
    this.topics = [
      ...topicsOf(this.clusters, this.groups, this),
      ...topicsOf(this.finer, this.subgroups, this),
    ];
    // The address finds a topic by its name, so no two may share one.
    for (const [name, alike] of Map.groupBy(this.topics, ({ words }) => words.join(" "))) {
      for (const [i, topic] of alike.entries()) topic.name = i ? `${name} (${i + 1})` : name;
    }
  }

  /** The topics of a node, from the broadest down, as places in `topics`. */
  topicsOf(node) {
    const finer = this.subgroups[node] >= 0 ? [this.clusters.length + this.subgroups[node]] : [];
    return this.clusters[this.groups[node]] ? [this.groups[node], ...finer] : [];
  }

  /** How far apart two nodes are drawn at first. */
  apart(a, b) {
    const [p, q] = [this.positions[a], this.positions[b]];
    if (this.space === "plane") return Math.hypot(p[0] - q[0], p[1] - q[1]);
    const [r, s, angle] = [Math.tanh(p[0] / 2), Math.tanh(q[0] / 2), p[1] - q[1]];
    return Math.hypot(r - s * Math.cos(angle), s * Math.sin(angle));
  }

  /** Whether it is one of the inner nodes of a map's tree that are no items. */
  isUnnamed(node) {
    return this.items > 0 && node >= this.items;
  }

  isMoreGeneral(node, than) {
    return Boolean(this.radius_note) && this.radii[node] < this.radii[than];
  }

  /** How many members a topic has, in words. */
  sizeOf(topic) {
    const count = this.topics[topic].members.length.toLocaleString("en");
    return `${count} ${this.items ? "items" : "documents"}`;
  }

  /** What stands beside a node on the map. A document's key says less than its words. */
  label(node) {
    if (this.isUnnamed(node)) return "";
    return this.words[node]?.split(" ", 3).join(" ") || this.shortName(node);
  }

  /** The name. Of a long key, such as a path, the parts that most other keys have too are cut. */
  shortName(node, longest = 32) {
    const name = this.name(node);
    if (name.length <= longest || (/\s/.test(name) && !name.includes("/"))) return name;
    this.partCounts ??= countParts(this.keys);
    const parts = name.split(BETWEEN_PARTS);
    const counts = parts.map((part) => this.partCounts.get(part) ?? 0);
    const joined = () => parts.join("").replace(/…+/g, "…");
    for (const i of [...parts.keys()].sort((a, b) => counts[b] - counts[a])) {
      if (joined().length > longest && counts[i] > 1) parts[i] = "…";
    }
    return joined();
  }

  name(node) {
    return this.names[node][0] ?? this.keys[node];
  }

  /** The node that is drawn for `key`, or NONE. */
  find(key) {
    return this.keys.lastIndexOf(key, this.count - 1);
  }

  /** The ancestors, from the root down. */
  path(node) {
    const path = [];
    for (let at = this.parents[node]; at !== NONE; at = this.parents[at]) path.push(at);
    return path.reverse();
  }

  parentsOf(node) {
    const others = this.links.filter(([child]) => child === node).map(([, parent]) => parent);
    return this.parents[node] === NONE ? others : [this.parents[node], ...others];
  }

  /** The children, largest first. */
  childrenOf(node) {
    const children = this.links.filter(([, parent]) => parent === node).map(([child]) => child);
    this.parents.forEach((parent, child) => {
      if (parent === node) children.push(child);
    });
    return children.sort((a, b) => this.weights[b] - this.weights[a]);
  }

  /** A node with all that is shown about it. */
  selection(node) {
    return {
      node,
      path: this.path(node),
      parents: this.parentsOf(node),
      children: this.childrenOf(node),
      neighbours: this.neighbours[node].filter((other) => other < this.count),
    };
  }

  /** A few words that tell a node from others of its name. */
  context(node) {
    const parent = this.parents[node];
    const named = this.relation === "hierarchy" && parent !== NONE && !this.isUnnamed(parent);
    if (named) return `in ${this.name(parent)}`;
    return this.words[node] || (this.clusters[this.groups[node]]?.slice(0, 4).join(" ") ?? "");
  }
}

function topicsOf(names, groups, scene) {
  const members = Map.groupBy(groups.keys(), (node) => groups[node]);
  return names.map((words, group) => {
    const nodes = (members.get(group) ?? []).filter((node) => !scene.isUnnamed(node));
    // A topic may span islands. Its label belongs on the one whose documents have its words.
    const label = words.slice(0, 3);
    const typical = nodes.filter((x) => scene.words[x]?.split(" ").some((w) => label.includes(w)));
    const some = typical.length >= FEWEST_TYPICAL ? typical : nodes;
    const step = Math.ceil(some.length / 200);
    const sample = some.filter((_, i) => i % step === 0);
    return { words, members: nodes, middle: medoidOf(sample, scene) };
  });
}

/** The member nearest most of the others. A cluster's mean may fall between two of its islands. */
function medoidOf(members, scene) {
  const costs = members.map((a) =>
    members.reduce((sum, b) => sum + Math.sqrt(scene.apart(a, b)), 0),
  );
  return members[costs.indexOf(Math.min(...costs))];
}

function countParts(keys) {
  const counts = new Map();
  for (const key of keys) {
    for (const part of new Set(key.split(BETWEEN_PARTS))) {
      counts.set(part, (counts.get(part) ?? 0) + 1);
    }
  }
  return counts;
}

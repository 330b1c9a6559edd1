/** The data that scenes.py wrote, and how its nodes are related. A node is a row's number. */

export const NONE = -1;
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
  }

  /** The topics of a node, from the broadest down, as places in `topics`. */
  topicsOf(node) {
    const finer = this.subgroups[node] >= 0 ? [this.clusters.length + this.subgroups[node]] : [];
    return this.clusters[this.groups[node]] ? [this.groups[node], ...finer] : [];
  }

  /** How far apart two nodes are on a flat map. */
  apart(a, b) {
    const [p, q] = [this.positions[a], this.positions[b]];
    return Math.hypot(p[0] - q[0], p[1] - q[1]);
  }

  /** What stands beside a node on the map. A document's key says less than its words. */
  label(node) {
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
    if (this.relation === "hierarchy" && parent !== NONE) return `in ${this.name(parent)}`;
    return this.words[node] || (this.clusters[this.groups[node]]?.slice(0, 4).join(" ") ?? "");
  }
}

function topicsOf(names, groups, scene) {
  const members = Map.groupBy(groups.keys(), (node) => groups[node]);
  return names.map((words, group) => {
    const nodes = members.get(group) ?? [];
    return { words, members: nodes, middle: medoidOf(nodes.slice(0, 200), scene) };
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

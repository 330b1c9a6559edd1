/** The data that scenes.py wrote, and how its nodes are related. A node is a row's number. */

export const NONE = -1;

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
    return this.clusters[this.groups[node]]?.slice(0, 4).join(" ") ?? "";
  }
}

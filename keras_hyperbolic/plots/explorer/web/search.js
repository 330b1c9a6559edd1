/** The search box: finds nodes by name, synonym or key. */

import { byId, element } from "./dom.js";
import { shortened } from "./labels.js";

const MOST_MATCHES = 20;

export class Search {
  #spellings;

  constructor(scene, select) {
    Object.assign(this, { scene, select, input: byId("search"), list: byId("results") });
    this.matches = [];
    this.input.addEventListener("input", () => this.#update());
    this.input.addEventListener("click", () => this.#update());
    this.input.addEventListener("blur", () => this.#show(false));
    this.input.addEventListener("keydown", (event) => this.#onKey(event));
    // The box keeps the focus, or the list would close before the click.
    this.list.addEventListener("mousedown", (event) => event.preventDefault());
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === this.input) return;
      event.preventDefault();
      this.input.focus();
      this.input.select();
    });
  }

  /** The best matches, as `{node, rank, which}`; `which` counts through the names, then the key. */
  #find(query) {
    const { names, keys, count } = this.scene;
    this.#spellings ??= keys.slice(0, count).map((key, node) => [...names[node], key].map(folded));
    const matches = [];
    this.#spellings.forEach((spellings, node) => {
      if (!spellings.some((spelling) => spelling.includes(query))) return;
      const ranks = spellings.map((spelling, i) => closeness(spelling, query) + (i ? 0.5 : 0));
      const rank = Math.min(...ranks);
      matches.push({ node, rank, which: ranks.indexOf(rank) });
    });
    return matches.sort((a, b) => a.rank - b.rank).slice(0, MOST_MATCHES);
  }

  #update() {
    const query = folded(this.input.value).trim();
    this.matches = query ? this.#find(query) : [];
    const options = this.matches.map((match, place) => this.#option(match, place));
    this.list.replaceChildren(...(options.length ? options : [element("p", {}, "No match")]));
    this.#show(Boolean(query));
    this.#highlight(0);
  }

  #option({ node, which }, place) {
    const { scene } = this;
    const spelling = which ? (scene.names[node][which] ?? scene.keys[node]) : "";
    const hint = [spelling, scene.context(node)].filter(Boolean).join(" · ");
    return element(
      "div",
      { id: `match-${place}`, role: "option", onclick: () => this.#choose(node) },
      element("bdi", {}, shortened(scene.name(node), 120)),
      element("small", {}, shortened(hint, 120)),
    );
  }

  #onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") this.#show(false);
    if (event.isComposing || !this.matches.length) return;
    if (event.key === "Enter") this.#choose(this.matches[this.active].node);
    if (!step) return;
    event.preventDefault();
    this.#show(true);
    this.#highlight((this.active + step + this.matches.length) % this.matches.length);
  }

  #highlight(place) {
    this.active = place;
    this.input.removeAttribute("aria-activedescendant");
    if (!this.matches.length) return;
    const options = [...this.list.children];
    for (const option of options) option.ariaSelected = option === options[place];
    this.input.setAttribute("aria-activedescendant", options[place].id);
    options[place].scrollIntoView({ block: "nearest" });
  }

  #choose(node) {
    byId("map").focus({ preventScroll: true }); // Closes the list, and a phone's keyboard.
    this.select(node);
  }

  #show(open) {
    this.list.hidden = !open;
    this.input.ariaExpanded = open;
  }
}

/** Without case, accents or underscores. */
function folded(text) {
  return text
    .normalize("NFKD")
    .replace(/\p{Mn}/gu, "")
    .replaceAll("_", " ")
    .toLowerCase();
}

/** Lower is better: the whole, the start, the start of a word, anywhere. */
function closeness(spelling, query) {
  if (spelling === query) return 0;
  if (spelling.startsWith(query)) return 1;
  if (spelling.includes(` ${query}`)) return 2;
  return spelling.includes(query) ? 3 : Infinity;
}

/** The search box: finds topics by their words, and nodes by name, synonym, key, words or text. */

import { byId, element } from "./dom.js";
import { shortened } from "./labels.js";

const FIRST_MATCHES = 20;
const MORE_MATCHES = 500;
const INSIDE_A_WORD = 4;
/** Letters that are no other letter with an accent, and how they are typed without them. */
const PLAIN = { ł: "l", ß: "ss", ø: "o", đ: "d", ð: "d", þ: "th", æ: "ae", œ: "oe", ı: "i" };

export class Search {
  #entries;

  /** `actions` has `select(node)` and `showTopic(topic)`. */
  constructor(scene, actions) {
    Object.assign(this, { scene, actions, input: byId("search"), list: byId("results") });
    [this.matches, this.shown] = [[], 0];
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

  /** What can be found. `spellings` are a node's names, key, words and text. */
  #index() {
    const { names, keys, words, texts, count, items, topics } = this.scene;
    const ofTopics = topics.map((each, topic) => ({ topic, spellings: [each.words.join(" ")] }));
    const ofNodes = keys.slice(0, items || count).map((key, node) => ({
      node,
      spellings: [...names[node], key, words[node], texts[node]].filter(Boolean),
    }));
    const entries = [...ofTopics.filter(({ topic }) => topics[topic].members.length), ...ofNodes];
    for (const entry of entries) entry.plain = entry.spellings.map(folded);
    return entries;
  }

  /** The matches, best first, with `which` of its spellings each has the query's words in. */
  #find(typed) {
    this.#entries ??= this.#index();
    // A query of nothing but marks, such as "++", is looked for as it stands.
    const query = folded(typed) || typed;
    const [words, matches, form] = [query.split(" "), [], folded(typed) ? "plain" : "spellings"];
    const hasAll = (spelling) => words.every((word) => spelling.includes(word));
    for (const entry of this.#entries) {
      if (!entry[form].some(hasAll)) continue;
      const ranks = entry[form].map((spelling, i) =>
        hasAll(spelling) ? closeness(spelling, query, words) + (i ? 0.5 : 0) : Infinity,
      );
      const rank = Math.min(...ranks);
      // The marks still tell "C++" from "C".
      const exact = entry.spellings.some((spelling) => spelling.toLowerCase() === typed);
      // A topic with the words goes before the documents, but for one with just that key.
      const lead = entry.topic !== undefined && rank < INSIDE_A_WORD;
      const place = (lead ? 0.75 + rank / 100 : rank) - exact / 1000;
      matches.push({ ...entry, rank: place, which: ranks.indexOf(rank) });
    }
    return matches.sort((a, b) => a.rank - b.rank);
  }

  #update() {
    const query = this.input.value.trim().toLowerCase();
    [this.matches, this.shown] = [query ? this.#find(query) : [], 0];
    this.#extend(FIRST_MATCHES);
    this.#show(Boolean(query));
    this.#highlight(0);
  }

  #extend(count) {
    const { matches, list } = this;
    const { scrollTop } = list;
    this.shown = Math.min(matches.length, this.shown + count);
    const options = matches.slice(0, this.shown).map((match, i) => this.#option(match, i));
    const [shown, all] = [this.shown, matches.length].map((n) => n.toLocaleString("en"));
    const more = element("button", { tabIndex: -1 }, "Show more");
    more.onclick = () => this.#extend(MORE_MATCHES);
    const last = matches.length
      ? shown !== all && element("p", { id: "count" }, `${shown} of ${all}`, more)
      : element("p", {}, "No match");
    list.replaceChildren(...options, ...(last ? [last] : []));
    list.scrollTop = scrollTop;
  }

  #option(match, place) {
    const { scene } = this;
    const { node, topic, spellings, which } = match;
    const size = topic !== undefined && scene.sizeOf(topic);
    const key = !size && scene.names[node].length ? scene.keys[node] : "";
    const hints = size
      ? [`a ${scene.items ? "label" : "topic"} of ${size}`]
      : new Set([key, which ? spellings[which] : "", scene.context(node)]);
    return element(
      "div",
      { id: `match-${place}`, role: "option", onclick: () => this.#choose(match) },
      element("bdi", {}, shortened(size ? spellings[0] : scene.shortName(node), 120)),
      element("small", {}, shortened([...hints].filter(Boolean).join(" · "), 120)),
    );
  }

  #onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") this.#show(false);
    if (event.isComposing || !this.matches.length) return;
    if (event.key === "Enter") this.#choose(this.matches[this.active]);
    if (!step) return;
    event.preventDefault();
    this.#show(true);
    if (this.active + step === this.shown) this.#extend(MORE_MATCHES);
    this.#highlight((this.active + step + this.shown) % this.shown);
  }

  #highlight(place) {
    this.active = place;
    this.input.removeAttribute("aria-activedescendant");
    if (!this.matches.length) return;
    const options = [...this.list.children].slice(0, this.shown);
    for (const option of options) option.ariaSelected = option === options[place];
    this.input.setAttribute("aria-activedescendant", options[place].id);
    options[place].scrollIntoView({ block: "nearest" });
  }

  #choose({ node, topic }) {
    byId("map").focus({ preventScroll: true }); // Closes the list, and a phone's keyboard.
    if (topic === undefined) this.actions.select(node);
    else this.actions.showTopic(topic);
  }

  #show(open) {
    this.list.hidden = !open;
    this.input.ariaExpanded = open;
  }
}

/** Without case, accents or punctuation, and with "and" for "&". */
function folded(text) {
  return text
    .replace(/['‘’ʼ`´]/g, "")
    .normalize("NFKD")
    .replace(/\p{Mn}/gu, "")
    .toLowerCase()
    .replace(/[łßøđðþæœı]/g, (letter) => PLAIN[letter])
    .replaceAll("&", " and ")
    .replace(/[^\p{L}\p{N}\p{M}]+/gu, " ")
    .trim();
}

/** Lower is better: the whole, the start, the start of a word, of each word, or anywhere. */
function closeness(spelling, query, words) {
  const spaced = ` ${spelling}`;
  if (spelling === query) return 0;
  if (spelling.startsWith(query)) return 1;
  if (spaced.includes(` ${query}`)) return 2;
  return words.every((word) => spaced.includes(` ${word}`)) ? 3 : INSIDE_A_WORD;
}

/** Loads the scene, and connects the page to it. */

import { listenToKeys, listenToPointers } from "./controls.js";
import { byId } from "./dom.js";
import { Explorer } from "./explorer.js";
import { loadScene } from "./scene.js";
import { Search } from "./search.js";

async function start() {
  const scene = await loadScene(byId("scene").textContent);
  const canvas = byId("map");
  const explorer = new Explorer(scene, canvas);
  byId("note").textContent = scene.note;
  explorer.resize();
  explorer.followAddress(false);
  byId("title").textContent = [scene.source, scene.title].filter(Boolean).join(" · ");

  new Search(scene, explorer);
  listenToPointers(canvas, explorer);
  listenToKeys(canvas, explorer);
  byId("home").addEventListener("click", () => explorer.home());
  addEventListener("popstate", () => explorer.followAddress(true));
  new ResizeObserver(() => explorer.resize()).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => explorer.resize());
}

start().catch((error) => {
  byId("title").textContent = `This browser could not show the page: ${error.message}`;
  throw error;
});

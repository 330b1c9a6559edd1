/** Keeps the selected key in the address, so that a link, a reload and Back all find it. */

export function readAddress() {
  return new URLSearchParams(location.hash.slice(1)).get("key");
}

/** `key` is null for no selection. */
export function writeAddress(key) {
  // A notebook's frame has no address of its own.
  if (location.protocol === "about:" || key === readAddress()) return;
  const url = new URL(location.href);
  url.hash = key === null ? "" : new URLSearchParams({ key });
  history.pushState(null, "", url);
}

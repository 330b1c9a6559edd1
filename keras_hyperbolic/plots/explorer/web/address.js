/** Keeps the selection in the address, so that a link, a reload and Back all find it. */

/** `{key}` for a point, `{topic}` for a topic, or neither. */
export function readAddress() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function writeAddress(address) {
  const [url, hash] = [new URL(location.href), String(new URLSearchParams(address))];
  // A notebook's frame has no address of its own.
  if (location.protocol === "about:" || hash === String(new URLSearchParams(readAddress()))) return;
  url.hash = hash;
  history.pushState(null, "", url);
}

export function byId(id) {
  return document.getElementById(id);
}

/** A new element. Strings among `children` become text, never markup; empty ones are left out. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

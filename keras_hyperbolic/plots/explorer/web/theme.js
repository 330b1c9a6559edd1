/** The colours and the font, for the canvas. */

const GREY = "#7d8898";
/** Ten hues, and then ten shades between them. All show on both a light and a dark ground. */
const PALETTE = `#3b7dd8 #e8801a #2f9e5b #d9485f #8e63ce #12a3b4 #b8960c #d863b8 #9a6a4a #7aa52b
  #6fb1ee #f2a977 #66c7a0 #ee93a0 #b79ce8 #2b7a78 #cfc04e #a03c8c #b5482a #5560b8`.split(/\s+/);

export function groupColour(group) {
  return group < 0 ? GREY : PALETTE[group % PALETTE.length];
}

export function readTheme() {
  const style = getComputedStyle(document.body);
  const names = ["ground", "ink", "faint", "rule", "accent"];
  const colours = names.map((name) => [name, style.getPropertyValue(`--${name}`)]);
  return { ...Object.fromEntries(colours), font: style.fontFamily };
}

/** Writes labels where they cover no other. Whichever is offered first has the first choice. */

const LONGEST = 36;
const PADDING = 2;

export class Labels {
  constructor(context, theme, width, height) {
    Object.assign(this, { context, theme, width, height });
    /** What has been written: `{left, top, right, bottom}`, with its `node` or `topic`. */
    this.boxes = [];
    this.dots = [];
  }

  /** Keeps labels off a dot. */
  spare({ x, y, radius }) {
    this.dots.push({ left: x - radius, top: y - radius, right: x + radius, bottom: y + radius });
  }

  /**
   * Writes `text` on the first free side of a dot, or across it if it has no radius.
   * With `always`, it is cut until it fits.
   */
  offer(
    text,
    dot,
    { size, bold = false, colour = this.theme.ink, always = false, inward = false },
  ) {
    const { context, theme } = this;
    const sideFor = (width) =>
      this.#sides(dot, width + 2 * PADDING, size + 2 * PADDING, inward).find((side) =>
        this.#isFree(side),
      );
    if (!sideFor(size)) return; // Most have no room for even a letter, and measuring is slow.
    let shown = shortened(text);
    const font = `${bold ? "bold " : ""}${size}px ${theme.font}`;
    if (font !== this.font) context.font = this.font = font;
    let box = sideFor(context.measureText(shown).width);
    for (let longest = LONGEST; always && !box && longest > 2; longest -= 2) {
      shown = shortened(text, longest);
      box = sideFor(context.measureText(shown).width);
    }
    if (!box) return;
    this.boxes.push({ ...box, node: dot.node, topic: dot.topic });
    this.spare(dot);
    const start = [box.left + PADDING, (box.top + box.bottom) / 2].map(Math.round);
    Object.assign(context, { textBaseline: "middle", lineJoin: "round", lineWidth: 3.5 });
    Object.assign(context, { strokeStyle: theme.ground, fillStyle: colour });
    context.strokeText(shown, ...start);
    context.fillText(shown, ...start);
  }

  /** The label that is at a pixel, if any. */
  boxAt({ x, y }) {
    return this.boxes.find((box) => overlap(box, { left: x, top: y, right: x, bottom: y }));
  }

  #sides({ x, y, radius }, width, height, inward) {
    const box = (left, top) => ({ left, top, right: left + width, bottom: top + height });
    const gap = radius + 1;
    const centred = Math.max(0, Math.min(this.width - width, x - width / 2));
    const stacked = [box(centred, y - gap - height), box(centred, y + gap)];
    if (!radius) return [box(centred, y - height / 2), ...stacked];
    const beside = [box(x + gap, y - height / 2), box(x - gap - width, y - height / 2)];
    // Outward first, away from the links; but a top category's links all lead outward.
    const isLeft = x < this.width / 2 - 1;
    if (isLeft !== inward) beside.reverse();
    const atMiddle = Math.hypot(x - this.width / 2, y - this.height / 2) < 1;
    return atMiddle ? [...stacked, ...beside] : [beside[0], ...stacked, beside[1]];
  }

  #isFree(box) {
    const covers = (other) => overlap(box, other);
    const inside =
      box.left >= 0 && box.top >= 0 && box.right <= this.width && box.bottom <= this.height;
    return inside && !this.boxes.some(covers) && !this.dots.some(covers);
  }
}

export function shortened(text, longest = LONGEST) {
  const letters = [...text.slice(0, 2 * longest + 1)];
  return letters.length > longest ? `${letters.slice(0, longest - 1).join("")}…` : text;
}

function overlap(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

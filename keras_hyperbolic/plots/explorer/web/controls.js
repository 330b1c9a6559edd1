/** Turns the mouse, touch and keys on the map into drags, zooms and picks. */

const CLICK_SLOP = 5;
/** Two presses so close, in pixels and in milliseconds, are a double click or a double tap. */
const DOUBLE = { pixels: 12, time: 500 };
const KEY_STEP = 40;
const KEY_ZOOM = 1.4;

/** `actions` has `drag(from, to)`, `zoom(at, factor)`, `pick(at, within)`, `hover(at)`, `home()`. */
export function listenToPointers(canvas, actions) {
  const pressed = new Map();
  let dragging = false;
  const pixel = (event) => ({ x: event.offsetX, y: event.offsetY });

  // The first click moves the map, so the second would pick whatever slid under the pointer.
  let [last, repeated] = [null, false];
  const notePress = ({ clientX: x, clientY: y, timeStamp: time }) => {
    repeated =
      last && time - last.time < DOUBLE.time && pixelsApart(last, { x, y }) < DOUBLE.pixels;
    last = { x, y, time };
  };
  document.addEventListener("pointerdown", notePress, { capture: true });
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, pixel(event));
    dragging = pressed.size > 1;
  });
  canvas.addEventListener("pointermove", (event) => {
    const [from, to] = [pressed.get(event.pointerId), pixel(event)];
    if (!from) return actions.hover(to);
    dragging ||= pixelsApart(from, to) > CLICK_SLOP;
    if (!dragging) return;
    const other = [...pressed.values()].find((finger) => finger !== from);
    if (other) actions.zoom(other, (pixelsApart(to, other) + 1) / (pixelsApart(from, other) + 1));
    else actions.drag(from, to);
    pressed.set(event.pointerId, to);
  });
  canvas.addEventListener("pointerup", (event) => {
    const within = event.pointerType === "mouse" ? 8 : 20;
    if (!pressed.delete(event.pointerId)) return;
    if (dragging) last = null;
    else if (!repeated) actions.pick(pixel(event), within);
  });
  canvas.addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => actions.hover(null));
  canvas.addEventListener(
    "wheel",
    (event) => {
      // In a notebook the wheel scrolls past the map, until the map is clicked.
      if (window !== window.top && !document.hasFocus()) return;
      event.preventDefault();
      actions.zoom(pixel(event), Math.exp(-event.deltaY / 400));
    },
    { passive: false },
  );
}

export function listenToKeys(canvas, actions) {
  canvas.addEventListener("keydown", (event) => {
    const middle = { x: canvas.clientWidth / 2, y: canvas.clientHeight / 2 };
    const go = (dx, dy) => actions.drag({ x: middle.x + dx, y: middle.y + dy }, middle);
    const action = {
      ArrowLeft: () => go(-KEY_STEP, 0),
      ArrowRight: () => go(KEY_STEP, 0),
      ArrowUp: () => go(0, -KEY_STEP),
      ArrowDown: () => go(0, KEY_STEP),
      "+": () => actions.zoom(middle, KEY_ZOOM),
      "=": () => actions.zoom(middle, KEY_ZOOM),
      "-": () => actions.zoom(middle, 1 / KEY_ZOOM),
      Enter: () => actions.pick(middle, Infinity),
      Home: () => actions.home(),
    }[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  });
}

function pixelsApart(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

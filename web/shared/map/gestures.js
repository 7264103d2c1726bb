// Mouse, touch and keyboard on the map, as pans, zooms, taps and drags in screen pixels.

/** @import {Point} from "../types.js" */

const TAP_SLOP_PX = 6;
const KEY_STEP_PX = 40;

/**
 * @typedef {object} Gestures
 * @property {(dx: number, dy: number) => void} pan
 * @property {(factor: number, about?: Point) => void} zoom
 * @property {() => void} fit
 * @property {(at?: Point) => void} tap Without a point, in the middle.
 * @property {(from: Point, to: Point) => boolean} drag Returns false to leave it to panning.
 */

/**
 * @param {HTMLElement} surface
 * @param {Gestures} on
 */
export function listen(surface, on) {
  /** @type {Map<number, Point>} */
  const fingers = new Map();
  let start = { x: 0, y: 0 };
  let moved = false;
  /** @param {MouseEvent} event */
  const where = (event) => ({ x: event.offsetX, y: event.offsetY });
  /** @type {(a: Point, b: Point) => number} */
  const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

  surface.onpointerdown = (event) => {
    if (event.button !== 0) return;
    surface.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, where(event));
    [start, moved] = [where(event), fingers.size > 1];
  };
  surface.onpointermove = (event) => {
    const [before, now] = [fingers.get(event.pointerId), where(event)];
    if (!before) return;
    moved ||= apart(start, now) > TAP_SLOP_PX;
    if (!moved) return;
    const other = [...fingers.values()].find((finger) => finger !== before);
    fingers.set(event.pointerId, now);
    if (other) on.zoom(apart(now, other) / Math.max(1, apart(before, other)), other);
    else if (!on.drag(start, now)) on.pan(now.x - before.x, now.y - before.y);
  };
  surface.onpointerup = (event) => {
    if (fingers.delete(event.pointerId) && !moved) on.tap(start);
  };
  surface.onpointercancel = (event) => fingers.delete(event.pointerId);
  surface.onwheel = (event) => {
    event.preventDefault();
    on.zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), where(event));
  };

  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => on.pan(KEY_STEP_PX, 0),
    ArrowRight: () => on.pan(-KEY_STEP_PX, 0),
    ArrowUp: () => on.pan(0, KEY_STEP_PX),
    ArrowDown: () => on.pan(0, -KEY_STEP_PX),
    "+": () => on.zoom(1.4),
    "=": () => on.zoom(1.4),
    "-": () => on.zoom(1 / 1.4),
    0: on.fit,
    Enter: () => on.tap(),
  };
  surface.onkeydown = (event) => {
    if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]();
  };
}

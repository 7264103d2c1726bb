// A map that pans and zooms. What stands on it is drawn by layers.

import { el, iconButton } from "../dom.js";
import { t } from "../language.js";
import { themeChanges } from "../theme.js";
import { metres } from "../words.js";
import { Floor } from "./floor.js";
import { listen } from "./gestures.js";
import { Pen } from "./pen.js";

/** @import {Body, Point} from "../types.js" */
/** @typedef {(pen: Pen) => void} Layer */

const MARGIN_PX = 52;
const MAX_PIXELS_PER_METRE = 800;
const SCALE_BAR_PX = 110;
const RETRY_MS = 1000;

export class MapView {
  /** @type {Layer[]} Drawn with the floor, only when the view changes or `redrawAll` is called. */
  stillLayers = [];
  /** @type {Layer[]} */
  liveLayers = [];
  /** @type {(at: Point, pixelsPerMetre: number) => void} */
  onTap = () => {};
  /** @type {((from: Point, to: Point) => void) | null} While set, a drag does not pan. */
  onDrag = null;

  #api;
  #still = el("canvas", "");
  #live = el("canvas", { tabIndex: 0, role: "application" });
  #scale = el("span", "scale");
  #empty = el("p", "empty", t("There is no map yet.", "还没有地图。"));
  /** @type {Floor | undefined} */
  #floor;
  /** @type {string | undefined} */
  #digest;
  /** @type {string | undefined} */
  #revision;
  /** From the floor's picture to the screen. */
  #camera = new DOMMatrix();
  #fittedZoom = 1;
  /** Until the user moves the view, it is framed anew whenever its size changes. */
  #framed = true;
  /** @type {Point[]} */
  #subject = [];
  #size = { width: 0, height: 0 };
  #frame = 0;
  #stillIsStale = true;

  /** @param {import("../net.js").Api} api */
  constructor(api) {
    this.#api = api;
    this.#live.ariaLabel = t(
      "Map. Arrow keys pan, + and - zoom, Enter picks the middle.",
      "地图。方向键平移，+ 和 - 缩放，回车选中中心点。",
    );
    const controls = el(
      "div",
      "map-controls",
      iconButton("plus", t("Zoom in", "放大"), () => this.#zoom(1.5)),
      iconButton("minus", t("Zoom out", "缩小"), () => this.#zoom(1 / 1.5)),
      iconButton("fit", t("Show the whole map", "显示整张地图"), () => this.frame()),
    );
    const parts = [this.#still, this.#live, el("i", "crosshair"), this.#empty, this.#scale];
    this.element = el("section", "map", ...parts, controls);
    listen(this.#live, {
      pan: (dx, dy) => this.#move(new DOMMatrix().translate(dx, dy)),
      zoom: (factor, about) => this.#zoom(factor, about),
      fit: () => this.frame(),
      tap: (at = this.#middle()) => this.#floor && this.onTap(this.#toMap(at), this.#perMetre()),
      drag: (from, to) => {
        this.onDrag?.(this.#toMap(from), this.#toMap(to));
        return this.onDrag !== null;
      },
    });
    new ResizeObserver(([{ contentRect }]) => {
      this.#size = contentRect;
      if (this.#framed) this.frame(this.#subject);
      this.redrawAll();
    }).observe(this.element);
    themeChanges.addEventListener("change", () => {
      this.#floor?.paint();
      this.redrawAll();
    });
  }

  /** @param {Body | undefined} body */
  async showMapOf(body) {
    const info = body?.map;
    if (info?.revision === this.#revision) return;
    // A map that SLAM has drawn on stays in view, where it is, until its new picture has come.
    if (info?.digest !== this.#digest) this.#floor = undefined;
    [this.#digest, this.#revision] = [info?.digest, info?.revision];
    this.redrawAll();
    while (info && this.#revision === info.revision) {
      try {
        const png = await this.#api.fetch(`bodies/${encodeURIComponent(body.body_id)}/map.png`);
        const floor = await Floor.load(info, await png.blob());
        if (this.#revision !== info.revision) return;
        const before = this.#floor && this.#toScreen();
        this.#floor = floor;
        if (before && !this.#framed) this.#camera = before.multiply(floor.fromMap.inverse());
        else this.frame(this.#subject);
        return this.redrawAll();
      } catch {
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }

  /** @param {Point[]} [subject] What to show, with some metres around it; by default everything. */
  frame(subject = []) {
    [this.#framed, this.#subject] = [true, subject];
    const [floor, { width, height }] = [this.#floor, this.#size];
    if (!floor || !width || !height) return;
    const margins = 2 * Math.min(MARGIN_PX, Math.min(width, height) / 16);
    /** @param {DOMRect} area */
    const zoomFor = (area) =>
      Math.min((width - margins) / area.width, (height - margins) / area.height);
    const close = subject.length ? around(subject, floor.fromMap) : floor.known;
    this.#fittedZoom = zoomFor(floor.known);
    const area = zoomFor(close) > 1.5 * this.#fittedZoom ? close : floor.known;
    this.#camera = new DOMMatrix()
      // A little low, clear of the chips along the top.
      .translate(width / 2, height / 2 + margins / 5)
      .scale(zoomFor(area))
      .translate(-area.x - area.width / 2, -area.y - area.height / 2);
    this.redrawAll();
  }

  /** @param {Point} point Whether it is in the lower half of the view. */
  isLow(point) {
    return this.#toScreen().transformPoint(point).y > this.#middle().y;
  }

  redrawAll() {
    this.#stillIsStale = true;
    this.redraw();
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
    });
  }

  #middle() {
    return { x: this.#size.width / 2, y: this.#size.height / 2 };
  }

  #toScreen() {
    return this.#camera.multiply(this.#floor?.fromMap);
  }

  #perMetre() {
    const { a, b } = this.#toScreen();
    return Math.hypot(a, b);
  }

  /** @param {Point} onScreen */
  #toMap(onScreen) {
    const { x, y } = this.#toScreen().inverse().transformPoint(onScreen);
    return { x, y };
  }

  /** @param {DOMMatrix} change */
  #move(change) {
    [this.#camera, this.#framed] = [change.multiply(this.#camera), false];
    this.redrawAll();
  }

  /** @param {number} factor */
  #zoom(factor, about = this.#middle()) {
    const least = this.#fittedZoom / 2 / this.#camera.a;
    const allowed = Math.max(least, Math.min(factor, MAX_PIXELS_PER_METRE / this.#perMetre()));
    this.#move(new DOMMatrix().scale(allowed, allowed, 1, about.x, about.y));
  }

  #draw() {
    const floor = this.#floor;
    if (this.#stillIsStale) {
      this.#stillIsStale = false;
      [this.#empty.hidden, this.#scale.hidden] = [this.#digest !== undefined, !floor];
      const pen = Pen.on(this.#still, this.#toScreen(), this.#size);
      if (pen && floor) {
        const { a: zoom, e: left, f: top } = this.#camera;
        const { picture } = floor;
        pen.context.imageSmoothingEnabled = zoom * devicePixelRatio < 2;
        pen.context.drawImage(picture, left, top, picture.width * zoom, picture.height * zoom);
        for (const layer of this.stillLayers) layer(pen);
        this.#showScale(pen.pixelsPerMetre);
      }
    }
    const pen = Pen.on(this.#live, this.#toScreen(), this.#size);
    if (pen && floor) for (const layer of this.liveLayers) layer(pen);
  }

  /** @param {number} pixelsPerMetre */
  #showScale(pixelsPerMetre) {
    const most = SCALE_BAR_PX / pixelsPerMetre;
    const decade = 10 ** Math.floor(Math.log10(most));
    const length = decade * ([5, 2].find((step) => step * decade <= most) ?? 1);
    this.#scale.textContent = metres(length);
    this.#scale.style.width = `${length * pixelsPerMetre}px`;
  }
}

/**
 * The part of the floor's picture that holds these points and two metres around them.
 * @param {Point[]} points
 * @param {DOMMatrix} fromMap
 */
function around(points, fromMap) {
  const pixels = points.map((point) => fromMap.transformPoint(point));
  const pad = 2 * Math.hypot(fromMap.a, fromMap.b);
  const [xs, ys] = [pixels.map(({ x }) => x), pixels.map(({ y }) => y)];
  const [left, top] = [Math.min(...xs) - pad, Math.min(...ys) - pad];
  return new DOMRect(left, top, Math.max(...xs) + pad - left, Math.max(...ys) + pad - top);
}

// Drawing on the map: positions are in metres, sizes and widths in screen pixels.

import { isDark } from "../theme.js";

/** @import {Point, Pose} from "../types.js" */

const LIGHT = {
  floor: "#ffffff",
  wall: "#4a5568",
  ink: "#1a2233",
  robot: "#3451db",
  goal: "#0d8a52",
  scan: "#ef6a5b",
  place: "#8250c8",
  pending: "#b86200",
  danger: "#d12f2f",
};
/** @type {typeof LIGHT} */
const DARK = {
  floor: "#1f2633",
  wall: "#8b98af",
  ink: "#e9edf5",
  robot: "#7f97ff",
  goal: "#45cf8f",
  scan: "#ff8f80",
  place: "#c39bff",
  pending: "#f5b14c",
  danger: "#ff7b72",
};

export const palette = () => (isDark() ? DARK : LIGHT);

/** @typedef {{fill?: string, stroke?: string, width?: number, dash?: number[]}} Style */

export class Pen {
  colour = palette();
  /** @type {[left: number, top: number, right: number, bottom: number][]} */
  #taken = [];
  #toScreen;

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {DOMMatrix} toScreen From the map frame.
   * @param {{width: number, height: number}} size
   */
  constructor(context, { a, b, c, d, e, f }, size) {
    this.context = context;
    this.size = size;
    this.#toScreen = { a, b, c, d, e, f };
    this.pixelsPerMetre = Math.hypot(a, b);
    context.lineJoin = context.lineCap = "round";
    context.font = `600 ${size.width < 500 ? 10.5 : 12}px ${getComputedStyle(document.body).fontFamily}`;
    context.textAlign = "center";
    context.textBaseline = "middle";
  }

  /**
   * Clears the canvas and gives it this size. `null` while it has none.
   * @param {HTMLCanvasElement} canvas
   * @param {DOMMatrix} toScreen
   * @param {{width: number, height: number}} size
   */
  static on(canvas, toScreen, size) {
    const [width, height] = [size.width, size.height].map((it) =>
      Math.round(it * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d");
    if (!context || !width) return null;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, size.width + 1, size.height + 1);
    return new Pen(context, toScreen, size);
  }

  /**
   * @param {Point} point
   * @returns {[number, number]}
   */
  at({ x, y }) {
    const { a, b, c, d, e, f } = this.#toScreen;
    return [a * x + c * y + e, b * x + d * y + f];
  }

  /** @param {Point} point */
  sees(point) {
    const [x, y] = this.at(point);
    return x > -20 && y > -20 && x < this.size.width + 20 && y < this.size.height + 20;
  }

  /**
   * @param {Point[]} centres
   * @param {number} radius
   * @param {Style} style
   */
  discs(centres, radius, style) {
    for (const centre of centres) {
      this.context.beginPath();
      this.context.arc(...this.at(centre), radius, 0, 2 * Math.PI);
      this.#paint(style);
    }
  }

  /**
   * @param {Point[]} points
   * @param {Style} style
   */
  line(points, style) {
    this.context.beginPath();
    for (const point of points) this.context.lineTo(...this.at(point));
    this.#paint(style);
  }

  /**
   * @param {Point[][]} loops One inside another is a hole.
   * @param {Style} style
   */
  area(loops, style) {
    this.context.beginPath();
    for (const loop of loops) {
      loop.forEach((point, at) => void this.context[at ? "lineTo" : "moveTo"](...this.at(point)));
      this.context.closePath();
    }
    this.#paint(style);
  }

  /**
   * An arrowhead along a pose's heading.
   * @param {Pose} pose
   * @param {number} ahead How far from the pose its middle is.
   * @param {number} size
   * @param {string} fill
   */
  arrow({ x, y, yaw }, ahead, size, fill) {
    const [cos, sin] = [Math.cos(yaw) / this.pixelsPerMetre, Math.sin(yaw) / this.pixelsPerMetre];
    /** @type {(forward: number, left: number) => Point} */
    const corner = (forward, left) => ({
      x: x + (ahead + forward * size) * cos - left * size * sin,
      y: y + (ahead + forward * size) * sin + left * size * cos,
    });
    this.area([[corner(1, 0), corner(-0.7, 0.8), corner(-0.3, 0), corner(-0.7, -0.8)]], { fill });
  }

  /**
   * @param {Point} point
   * @param {string} text
   * @param {string} colour
   */
  text(point, text, colour) {
    const [x, y] = this.at(point);
    this.context.fillStyle = colour;
    this.context.fillText(text, x, y + 0.5);
  }

  /**
   * Keeps later labels off these points.
   * @param {Point[]} points
   */
  reserve(points) {
    for (const [x, y] of points.map((point) => this.at(point)))
      this.#taken.push([x - 3, y - 3, x + 3, y + 3]);
  }

  /**
   * Writes under a point, or else as far above it, or where neither has room not at all.
   * @param {Point} point
   * @param {string} text
   * @param {number} below
   * @param {string} [colour]
   */
  label(point, text, below, colour = this.colour.ink) {
    const [x, middle] = this.at(point);
    /** @type {(half: number) => number | undefined} */
    const room = (half) =>
      [middle + below, middle - below].find(
        (y) =>
          !this.#taken.some(
            ([l, t, r, b]) => x + half > l && x - half < r && y + 8 > t && y - 8 < b,
          ),
      );
    // Measuring is the slow part, so a crowded spot is given up before it.
    if (room(14) === undefined) return;
    const shown = text.length > 32 ? `${[...text].slice(0, 30).join("")}…` : text;
    const half = this.context.measureText(shown).width / 2 + 4;
    const y = room(half);
    if (y === undefined) return;
    this.#taken.push([x - half, y - 8, x + half, y + 8]);
    this.context.beginPath();
    this.context.roundRect(x - half, y - 8, 2 * half, 16, 5);
    this.#paint({ fill: `${this.colour.floor}d9` });
    this.context.fillStyle = colour;
    this.context.fillText(shown, x, y + 0.5);
  }

  /** @param {Style} style */
  #paint({ fill, stroke, width = 2, dash = [] }) {
    const context = this.context;
    if (fill) {
      context.fillStyle = fill;
      context.fill("evenodd");
    }
    if (stroke) {
      context.strokeStyle = stroke;
      context.lineWidth = width;
      context.setLineDash(dash);
      context.stroke();
    }
  }
}

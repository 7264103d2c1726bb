// The map, with the places, the planned path, the scan, the goal and the robot.

import { call } from "./api.js";
import { nameOf } from "./words.js";

/** @import {Body, MapInfo, Place} from "./api.js" */

const MARGIN_PX = 16;
/** More names than this would hide the map. */
const MAX_LABELS = 60;
const COLOUR = { robot: "#1f5fd6", goal: "#12903f", scan: "#e5484d", place: "#8a5400" };

export class MapView {
  /** @type {Place[]} */
  places = [];
  /** @type {[number, number][]} */
  path = [];
  /** @type {[number, number][]} */
  scan = [];
  /** @type {Body | undefined} */
  #body;
  /** @type {ImageBitmap | undefined} */
  #image;
  /** @type {string | undefined} */
  #digest;
  #frame = 0;
  #canvas;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  /** @param {Body} body */
  async showBody(body) {
    this.#body = body;
    if (!body.action) this.path = [];
    this.redraw();
    if (!body.map || body.map.digest === this.#digest) return;
    this.#digest = body.map.digest;
    try {
      const response = await call(`bodies/${encodeURIComponent(body.body_id)}/map.png`);
      this.#image = await createImageBitmap(await response.blob());
    } catch {
      // The next status tries again.
      this.#digest = undefined;
    }
    this.redraw();
  }

  redraw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    const [canvas, body] = [this.#canvas, this.#body];
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    if (!pen || !body?.map || !this.#image) return;
    const { cells, metres } = fit(body.map, canvas);
    pen.imageSmoothingEnabled = false;
    pen.setTransform(cells);
    pen.drawImage(this.#image, 0, 0);

    pen.setTransform(metres);
    const pixel = devicePixelRatio / Math.hypot(metres.a, metres.b);
    /** @type {(x: number, y: number, radius: number, colour: string) => void} */
    const disc = (x, y, radius, colour) => {
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fillStyle = colour;
      pen.fill();
    };
    /** @type {(points: [number, number][], colour: string) => void} */
    const line = (points, colour) => {
      pen.beginPath();
      for (const [x, y] of points) pen.lineTo(x, y);
      pen.strokeStyle = colour;
      pen.lineWidth = 3 * pixel;
      pen.stroke();
    };
    const goal = body.action?.command?.target;
    if (goal)
      disc(goal.x, goal.y, body.action?.tolerance.position_error_m ?? 0, `${COLOUR.goal}33`);
    line(this.path, COLOUR.goal);
    for (const [x, y] of this.scan) disc(x, y, 1.5 * pixel, COLOUR.scan);
    for (const { pose } of this.places) disc(pose.x, pose.y, 4 * pixel, COLOUR.place);
    if (body.condition.pose) {
      const { x, y, yaw } = body.condition.pose;
      const radius = Math.max(body.radius_m, 7 * pixel);
      disc(x, y, radius, COLOUR.robot);
      line(
        [
          [x, y],
          [x + radius * Math.cos(yaw), y + radius * Math.sin(yaw)],
        ],
        "#fff",
      );
    }
    if (this.places.length <= MAX_LABELS) this.#label(pen, metres, body.radius_m);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {DOMMatrix} metres
   * @param {number} clearance How far above its place a name stands, so that the robot fits under it.
   */
  #label(pen, metres, clearance) {
    pen.resetTransform();
    pen.font = `600 ${13 * devicePixelRatio}px system-ui, sans-serif`;
    pen.textAlign = "center";
    pen.fillStyle = COLOUR.place;
    const lift = clearance * Math.hypot(metres.a, metres.b) + 6 * devicePixelRatio;
    for (const place of this.places) {
      const { x, y } = metres.transformPoint(place.pose);
      pen.fillText(nameOf(place), x, y - lift);
    }
  }
}

/**
 * The transforms to the canvas from the image's cells, and from metres in the map frame.
 * @param {MapInfo} map
 * @param {HTMLCanvasElement} canvas
 */
function fit({ width, height, resolution_m, origin }, canvas) {
  const margin = 2 * MARGIN_PX * devicePixelRatio;
  const zoom = Math.min((canvas.width - margin) / width, (canvas.height - margin) / height);
  const cells = new DOMMatrix()
    .translate((canvas.width - zoom * width) / 2, (canvas.height - zoom * height) / 2)
    .scale(zoom);
  const metres = cells
    .translate(0, height)
    .scale(1 / resolution_m, -1 / resolution_m)
    .rotate((-origin.yaw * 180) / Math.PI)
    .translate(-origin.x, -origin.y);
  return { cells, metres };
}

// An arm has no map. It is drawn on its table, from above and to one side.

import { el } from "../dom.js";
import { t } from "../language.js";
import { spaceText } from "../words.js";
import { Pen } from "./pen.js";

/** @import {Body, Triple} from "../types.js" */

const TABLE_M = 0.9;
const GRID_M = 0.3;
/** The picture's width and height, in metres. */
const SPAN_M = [2.7, 2.1];

/** @param {Triple} point */
const flat = ([x, y, z]) => ({
  x: (x - y) * Math.SQRT1_2,
  y: ((x + y) * Math.SQRT1_2 + z * Math.sqrt(3)) / 2,
});
/** @param {Triple} point */
const shadow = ([x, y]) => flat([x, y, 0]);

export class ArmView {
  element = el("canvas", { className: "arm-view", role: "img", hidden: true });
  /** @type {Body | undefined} */
  #body;

  constructor() {
    this.element.ariaLabel = t("The arm on its table", "桌面上的机械臂");
    new ResizeObserver(() => this.show(this.#body)).observe(this.element);
  }

  /** @param {Body | undefined} body Any that is no arm hides the view. */
  show(body) {
    this.#body = body;
    this.element.hidden = !body?.worker;
    if (!body?.worker) return;
    const { clientWidth: width, clientHeight: height } = this.element;
    const scale = Math.min(width / SPAN_M[0], height / SPAN_M[1]);
    const toScreen = new DOMMatrix().translate(width / 2, height * 0.58).scale(scale, -scale);
    const pen = Pen.on(this.element, toScreen, { width, height });
    if (!pen) return;
    drawTable(pen);
    const command = body.action?.command;
    drawArm(pen, body.condition.readings?.links ?? []);
    if (command?.do === "reach") drawPoint(pen, command.target, pen.colour.goal, -22);
  }
}

/** @param {Pen} pen */
function drawTable(pen) {
  const [far, near, { floor, wall }] = [TABLE_M, -TABLE_M, pen.colour];
  /** @type {(x: number, y: number) => import("../types.js").Point} */
  const at = (x, y) => flat([x, y, 0]);
  pen.area([[at(near, near), at(far, near), at(far, far), at(near, far)]], { fill: floor });
  for (let line = near; line < far + 0.01; line += GRID_M) {
    pen.line([at(line, near), at(line, far)], { stroke: `${wall}33`, width: 1 });
    pen.line([at(near, line), at(far, line)], { stroke: `${wall}33`, width: 1 });
  }
  pen.text(at(far + 0.08, 0), "+x", wall);
  pen.text(at(0, far + 0.08), "+y", wall);
}

/**
 * @param {Pen} pen
 * @param {Triple[]} links From the base to the tool.
 */
function drawArm(pen, links) {
  const [{ robot, floor, wall }, width] = [pen.colour, 0.055 * pen.pixelsPerMetre];
  pen.line(links.map(shadow), { stroke: `${wall}26`, width });
  pen.line(links.map(flat), { stroke: robot, width });
  pen.discs(links.slice(1, -1).map(flat), width * 0.3, { fill: floor });
  const tool = links.at(-1);
  if (tool) drawPoint(pen, tool, robot, 26);
}

/**
 * @param {Pen} pen
 * @param {Triple} point
 * @param {string} stroke
 * @param {number} labelBelow
 */
function drawPoint(pen, point, stroke, labelBelow) {
  pen.line([flat(point), shadow(point)], { stroke, width: 1.5, dash: [2, 5] });
  pen.discs([flat(point)], 6, { fill: pen.colour.floor, stroke, width: 3 });
  pen.label(flat(point), spaceText(point), labelBelow, stroke);
}

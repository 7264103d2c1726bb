// The things that stand on a map.

/** @import {Command, Pose} from "../types.js" */
/** @import {Pen} from "./pen.js" */

/**
 * @param {Pen} pen
 * @param {Pose} pose
 * @param {number} radiusM
 * @param {string} colour
 */
export function drawRobot(pen, pose, radiusM, colour) {
  const footprint = Math.max(radiusM * pen.pixelsPerMetre, 12);
  const core = Math.min(footprint - 3, 14);
  pen.discs([pose], footprint, { fill: `${colour}2e`, stroke: `${colour}80`, width: 1 });
  pen.discs([pose], core, { fill: colour, stroke: pen.colour.floor });
  pen.arrow(pose, 0, core * 0.55, pen.colour.floor);
  return footprint;
}

/**
 * @param {Pen} pen
 * @param {Pose} goal
 * @param {number} toleranceM
 * @param {string} colour
 */
export function drawGoal(pen, goal, toleranceM, colour) {
  const style = { fill: `${colour}1f`, stroke: colour, width: 1.5, dash: [4, 5] };
  pen.discs([goal], toleranceM * pen.pixelsPerMetre, style);
  pen.discs([goal], 6, { fill: pen.colour.floor, stroke: colour, width: 3 });
  pen.arrow(goal, 14, 5, colour);
}

/**
 * Where a body that starts at `start` should end; `null` if that cannot be told.
 * @param {Command} command
 * @param {Pose | null} start
 * @returns {Pose | null}
 */
export function endOf(command, start) {
  if (command.do === "navigate") return command.target;
  if (!start) return null;
  const { x, y, yaw } = start;
  if (command.do === "turn") return { x, y, yaw: yaw + command.angle_rad };
  if (command.do !== "move") return null;
  return {
    x: x + command.distance_m * Math.cos(yaw),
    y: y + command.distance_m * Math.sin(yaw),
    yaw,
  };
}

/**
 * A mission's steps, numbered. The dotted lines give their order, and are not the route.
 * @param {Pen} pen
 * @param {Pose | null} start
 * @param {Command[]} commands
 * @param {string} colour
 */
export function drawSteps(pen, start, commands, colour) {
  let at = start;
  /** @type {Map<string, {pose: Pose, numbers: number[]}>} */
  const stops = new Map();
  commands.forEach((command, index) => {
    const end = endOf(command, at);
    if (at && end) pen.line([at, end], { stroke: colour, width: 2.5, dash: [0.1, 7] });
    at = end;
    if (!end) return;
    const spot = `${end.x.toFixed(2)} ${end.y.toFixed(2)}`;
    stops.set(spot, { pose: end, numbers: [...(stops.get(spot)?.numbers ?? []), index + 1] });
  });
  for (const { pose, numbers } of stops.values()) {
    pen.arrow(pose, 18, 6, colour);
    pen.discs([pose], 12, { fill: colour, stroke: pen.colour.floor });
    pen.text(pose, String(numbers[0]), pen.colour.floor);
    if (numbers.length > 1) pen.label(pose, numbers.join(", "), -26, colour);
  }
}

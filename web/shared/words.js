// Modes, commands and measurements, as people say them.

import { el } from "./dom.js";
import { locale, nameAmong, t } from "./language.js";

/** @import {Body, Caller, Command, Point, Pose, Triple} from "./types.js" */

/** @type {Record<string, [name: string, meaning: string]>} */
const MODES = {
  FIXTURE: [t("Fixture", "样例数据"), t("Canned data; nothing moves", "预置数据，不会移动")],
  DRY_RUN: [t("Dry run", "空跑检查"), t("Checks only; nothing moves", "只做检查，不会移动")],
  REPLAY: [t("Replay", "回放"), t("A recording; nothing moves", "回放记录，不会移动")],
  SIMULATION: [t("Simulation", "仿真"), t("No real robot moves", "不会驱动真实机器人")],
  SHADOW: [t("Shadow", "影子模式"), t("Live robot; nothing moves", "已连接机器人，不会移动")],
  REAL: [t("REAL", "真机"), t("A real robot moves", "真实机器人会移动")],
};

/** From the mode that is furthest from hardware to the closest. */
export const MODE_ORDER = Object.keys(MODES);

/** @param {string} mode */
export const modeName = (mode) => MODES[mode]?.[0] ?? mode;
/** @param {string} mode */
export const modeMeaning = (mode) => MODES[mode]?.[1] ?? "";

/** @param {string} mode */
export function modeBadge(mode) {
  const title = `${mode}: ${modeMeaning(mode)}`;
  return el("span", { className: `badge mode mode-${mode}`, title }, modeName(mode));
}

/** @param {number} value */
export const metres = (value) => `${Number(value.toFixed(3))}\u00a0m`;
/** @param {number} radians */
export const degrees = (radians) => `${Number(((radians * 180) / Math.PI).toFixed(1))}°`;
/** @param {Point} point */
export const pointText = ({ x, y }) => `(${x.toFixed(2)},\u00a0${y.toFixed(2)})`;
/** @param {Triple} point */
export const spaceText = (point) => `(${point.map((it) => it.toFixed(3)).join(",\u00a0")})`;
/** @param {Pose} pose */
export const poseText = (pose) =>
  `${pointText(pose)}${t(", facing", "，朝向")} ${degrees(pose.yaw)}`;
/** @param {Caller} caller */
export const callerText = ({ name, uid }) => `\u2068${name}\u2069 (uid ${uid})`;
/** @param {Body} body */
export const bodyName = (body) => nameAmong([...body.names, body.body_id]);

const timeOnly = new Intl.DateTimeFormat(locale, { timeStyle: "medium", hourCycle: "h23" });
const dateOnly = new Intl.DateTimeFormat(locale, { dateStyle: "medium" });

/** @param {string} timestamp The date is left out for today. */
export function timeText(timestamp) {
  const time = new Date(timestamp);
  const date = dateOnly.format(time);
  return `${date === dateOnly.format() ? "" : `${date} `}${timeOnly.format(time)}`;
}

const CAPABILITIES = new Map([
  ["nav2.navigate_to_pose", t("Go to a goal", "前往目标点")],
  ["base.move", t("Move", "直行")],
  ["base.turn", t("Turn", "转向")],
  ["nav2.dock", t("Dock", "对接充电桩")],
  ["nav2.undock", t("Undock", "离开充电桩")],
  ["vision.observe", t("Look", "观察")],
  ["sandbox.reach", t("Reach a point", "伸向目标点")],
]);

/** @param {string} id */
export const capabilityName = (id) => CAPABILITIES.get(id) ?? id;

/** @param {Command} command */
export function commandText(command) {
  switch (command.do) {
    case "navigate":
      return `${t("Go to", "前往")} ${poseText(command.target)}`;
    case "move": {
      const way = command.distance_m < 0 ? t("Back up", "后退") : t("Move forward", "前进");
      return `${way} ${metres(Math.abs(command.distance_m))}`;
    }
    case "turn": {
      const way = command.angle_rad < 0 ? t("Turn right", "右转") : t("Turn left", "左转");
      return `${way} ${degrees(Math.abs(command.angle_rad))}`;
    }
    case "reach": {
      const load = command.payload_kg
        ? t(`, carrying ${command.payload_kg} kg`, `，负载 ${command.payload_kg} kg`)
        : "";
      return `${t("Reach", "伸到")} ${spaceText(command.target)}${load}`;
    }
    case "perform":
      return `${capabilityName(command.capability)} ${command.arguments === "{}" ? "" : command.arguments}`.trim();
    default:
      // What is approved must be shown in full, even where the page has no words for it.
      return JSON.stringify(command);
  }
}

/** @param {Command} command */
export function speedText(command) {
  const upTo = t("up to", "最快");
  if ("speed_mps" in command)
    return command.speed_mps === null ? "" : `${upTo} ${command.speed_mps}\u00a0m/s`;
  if (command.do === "move") return `${upTo} ${command.drive.speed_mps}\u00a0m/s`;
  return command.do === "turn" ? `${upTo} ${degrees(command.drive.turn_radps)}/s` : "";
}

/** @type {Record<string, string>} */
const NOT_READY = {
  ESTOP_LATCHED: t("Emergency stop is on", "急停中"),
  NOT_ARMED: t("Not armed", "未使能"),
  LINK_DOWN: t("Not connected", "未连接"),
  NAV2_NOT_ACTIVE: t("Navigation is not running", "导航未运行"),
  NOT_LOCALISED: t("Does not know where it is", "尚未定位"),
  NO_DEADMAN: t("No deadman on the robot", "机器人上没有失联保护"),
  NO_MAP: t("No map yet", "还没有地图"),
};

/**
 * What a body is doing, in a word or two.
 * @param {Body} body
 * @returns {{text: string, tone: "good" | "busy" | "warn" | "bad"}}
 */
export function activity({ action, not_ready, estop_latched, condition }) {
  if (estop_latched) return { text: NOT_READY.ESTOP_LATCHED, tone: "bad" };
  if (action?.phase === "awaiting_approval") {
    return { text: t("Waiting for approval", "等待批准"), tone: "warn" };
  }
  if (action?.phase === "stopping") return { text: t("Stopping", "正在停止"), tone: "warn" };
  if (action) return { text: t("Working", "执行中"), tone: "busy" };
  if (not_ready) {
    return { text: NOT_READY[not_ready.error_code] ?? t("Not ready", "未就绪"), tone: "warn" };
  }
  if (condition.link_up && !condition.at_rest) return { text: t("Moving", "移动中"), tone: "busy" };
  return { text: t("Ready", "就绪"), tone: "good" };
}

/** What the laser says of the pose that a robot believes. */
export const LASER_VERDICTS = {
  confirmed: t("The laser confirms the position", "激光已确认位置"),
  contradicted: t("The laser contradicts the robot's position", "激光与机器人自报的位置不符"),
  cannot_tell: t("The laser cannot tell", "激光无法判断"),
};

// A receipt's verdict, the evidence behind it, and its errors against their tolerances.

import { el, facts, icon } from "/shared/dom.js";
import { t } from "/shared/language.js";
import { degrees, LASER_VERDICTS, metres, modeBadge } from "/shared/words.js";

/** @import {Receipt} from "/shared/types.js" */

/** @type {Record<string, [name: string, tone: string]>} */
export const VERDICTS = {
  COMPLETED: [t("Verified", "已验证"), "good"],
  CHECKED: [t("Checked only", "仅检查"), "info"],
  FAILED: [t("Failed", "失败"), "bad"],
  BLOCKED: [t("Refused", "已拒绝"), "warn"],
  CANCELLED: [t("Stopped", "已停止"), "warn"],
  TIMED_OUT: [t("Timed out", "超时"), "bad"],
  OUTCOME_UNKNOWN: [t("Outcome unknown", "结果未知"), "bad"],
};

/** @type {Record<string, string>} */
const DOMAINS = {
  NONE: t("No robot was observed", "没有观测任何机器人"),
  FIXTURE: t("From canned data", "来自预置数据"),
  REPLAY: t("From a recording", "来自回放记录"),
  SIMULATION: t("Evidence from simulation", "证据来自仿真"),
  SHADOW: t("Live robot, no motion sent", "已连接机器人，未发送运动指令"),
  HARDWARE: t("Evidence from the real robot", "证据来自真实机器人"),
};

/** @param {{evidence_domain: string}} evidence */
export const domainText = ({ evidence_domain }) => DOMAINS[evidence_domain] ?? evidence_domain;

/** @param {Receipt} receipt A verdict never stands without its mode. */
export function verdict({ final_state, execution_mode }) {
  const [name, tone] = VERDICTS[final_state] ?? [final_state, ""];
  const badge = el(
    "span",
    { className: `badge ${tone}`, title: final_state },
    final_state === "COMPLETED" && icon("check"),
    name,
  );
  return el("span", "verdict", modeBadge(execution_mode), badge);
}

/**
 * @param {string} name
 * @param {number} error
 * @param {number | undefined} limit
 * @param {(value: number) => string} text
 */
function gauge(name, error, limit, text) {
  // A body that has no heading reports an error of zero, and no tolerance.
  if (!error && limit === undefined) return null;
  const size = Math.abs(error);
  // Rounded to nothing, a measurement would claim to be exact.
  const least = text === metres ? 0.001 : Math.PI / 1800;
  const shown = size < least ? `< ${text(least)}` : text(size);
  const figure = el("p", "", el("b", "", shown));
  const made = el("div", "gauge", el("span", "faint", name), figure);
  if (limit === undefined) return made;
  figure.append(" ", el("span", "faint", t(`of ${text(limit)} allowed`, `/ 容差 ${text(limit)}`)));
  const used = el("i", "");
  used.style.width = `${Math.min(100, Math.max(2, (100 * size) / limit))}%`;
  made.append(el("div", `bar ${size <= limit ? "good" : "bad"}`, used));
  return made;
}

/** @param {unknown} value Things that were seen are listed by their labels. */
function readingText(value) {
  if (!Array.isArray(value)) return JSON.stringify(value);
  return value.map((item) => item?.label ?? JSON.stringify(item)).join(", ") || t("nothing", "无");
}

/** @param {Receipt} receipt */
export function gauges({ verification: seen, evidence }) {
  // Errors from a belief that the laser contradicts would only mislead.
  if (seen?.laser?.verdict === "contradicted" && !seen.laser.pose) return null;
  const readings = Object.entries(evidence?.readings ?? {});
  if (!seen && readings.length)
    return facts(readings.map(([name, { value }]) => [name, readingText(value)]));
  return (
    seen &&
    el(
      "div",
      "gauges columns",
      gauge(
        t("Position error", "位置误差"),
        seen.position_error_m,
        seen.tolerance.position_error_m,
        metres,
      ),
      gauge(
        t("Heading error", "朝向误差"),
        seen.yaw_error_rad,
        seen.tolerance.yaw_error_rad,
        degrees,
      ),
    )
  );
}

/** @param {Receipt} receipt Who, beside the robot itself, vouches for where it ended. */
export function witness({ verification: seen, command, execution_mode, last_stretch }) {
  const isOfBase = ["navigate", "move", "turn"].includes(command?.do ?? "");
  if (!seen || !isOfBase || execution_mode === "FIXTURE") return null;
  const said = seen.laser?.verdict;
  const lines = [said ? LASER_VERDICTS[said] : t("There was no laser scan", "没有激光数据")];
  if (!said || said === "cannot_tell")
    lines.push(t("only the robot's own word supports this", "只有机器人自己的说法为证"));
  const drivenM = last_stretch?.legs.reduce((sum, leg) => sum + Math.abs(leg.move_m ?? 0), 0);
  if (drivenM)
    lines.push(t(`it guided the last ${metres(drivenM)}`, `最后 ${metres(drivenM)} 由激光引导`));
  const tone = { confirmed: "good", contradicted: "bad", cannot_tell: "warn" }[
    said ?? "cannot_tell"
  ];
  return el("p", "witness", el("i", `dot ${tone}`), el("span", "", lines.join(t("; ", "；"))));
}

// An action's events in order, from the sentence to the verdict.

import { el } from "/shared/dom.js";
import { t } from "/shared/language.js";
import {
  callerText,
  commandText,
  LASER_VERDICTS,
  poseText,
  speedText,
  timeText,
} from "/shared/words.js";
import { VERDICTS } from "../receipt.js";

/** @import {Authority, Caller, Command, Receipt} from "/shared/types.js" */
/**
 * @typedef {{seq: number, at: string} & (
 *   | {kind: "SUBMITTED", caller: Caller, envelope: {capability_id: string, retry_of?: string}}
 *   | {kind: "STARTED", command: Command, release: {released_by: Authority}}
 *   | {kind: "FINISHED", receipt: Receipt}
 *   | {kind: "STOP", by: string, emergency: boolean}
 *   | {kind: "OPERATOR", operator: string, order: {do: string, reason?: string | null}}
 *   | {kind: "EPISODE"})} Row
 * @typedef {[title: string, detail?: string]} Line
 */

/** @type {Record<string, string>} */
const ORDERS = {
  approve: t("approved it", "批准了"),
  deny: t("denied it", "拒绝了"),
  arm: t("armed the robots", "使能了机器人"),
  disarm: t("disarmed the robots", "解除了使能"),
  grant: t("gave a standing approval", "授予了长期批准"),
  revoke: t("revoked a standing approval", "撤销了长期批准"),
  clear_estop: t("cleared the e-stop", "解除了急停"),
  accept_pose: t("accepted the laser's pose of a robot", "采用了激光找到的位姿"),
  set_pose: t("set a robot's pose", "设定了位姿"),
};

/** @param {Authority} authority */
function releasedBy({ kind, operator }) {
  if (!operator) return t("Released by policy, with no operator", "按策略自动放行");
  const standing = kind === "STANDING_APPROVAL" ? t(", by standing approval", "（长期批准）") : "";
  return t(`Released by ${operator}`, `由 ${operator} 放行`) + standing;
}

/**
 * @param {Receipt} receipt
 * @returns {Line[]}
 */
function ending({ claim, stop, verification, final_state, message }) {
  /** @type {(ms: number | null) => string} */
  const after = (ms) =>
    ms === null ? t("no", "否") : t(`${ms} ms after dispatch`, `下发后 ${ms} 毫秒`);
  const lines = [
    stop && [
      t("Stop", "停止"),
      t(
        `Sent: ${after(stop.sent_after_ms)}. Seen at rest: ${after(stop.at_rest_after_ms)}.`,
        `发出：${after(stop.sent_after_ms)}；观测到静止：${after(stop.at_rest_after_ms)}。`,
      ),
    ],
    claim && [
      t(`The driver said ${claim.outcome}`, `驱动报告 ${claim.outcome}`),
      t("That alone is no proof.", "仅凭这一点不算证据。"),
    ],
    verification?.pose && [
      t("Measured at rest", "静止后实测"),
      t("By its own belief: ", "机器人自报：") + poseText(verification.pose),
    ],
    verification?.laser && [
      LASER_VERDICTS[verification.laser.verdict],
      verification.laser.pose ? poseText(verification.laser.pose) : "",
    ],
    [VERDICTS[final_state]?.[0] ?? final_state, message],
  ];
  return /** @type {Line[]} */ (lines.filter(Boolean));
}

/**
 * @param {Row} row
 * @returns {Line[]}
 */
function happenings(row) {
  switch (row.kind) {
    case "SUBMITTED":
      return [
        [
          t(`Proposed by ${callerText(row.caller)}`, `${callerText(row.caller)} 提出请求`),
          row.envelope.capability_id +
            (row.envelope.retry_of
              ? t(" · after the failure of ", " · 此前失败的动作：") + row.envelope.retry_of
              : ""),
        ],
      ];
    case "OPERATOR":
      return [[`${row.operator} ${ORDERS[row.order.do] ?? row.order.do}`, row.order.reason ?? ""]];
    case "STARTED":
      return [
        [
          releasedBy(row.release.released_by),
          [commandText(row.command), speedText(row.command)].filter(Boolean).join(" · "),
        ],
      ];
    case "STOP":
      return [
        [
          row.emergency
            ? t("Emergency stop asked for", "请求急停")
            : t("Stop asked for", "请求停止"),
          row.by,
        ],
      ];
    case "FINISHED":
      return ending(row.receipt);
    case "EPISODE":
      return [];
    default:
      return [[/** @type {Row} */ (row).kind]];
  }
}

/**
 * @param {Row[]} rows
 * @param {import("../api.js").Card | null} card The message that led to it, from agentd's own record.
 */
export function timeline(rows, card) {
  /** @type {(at: string, line: Line) => HTMLElement} */
  const item = (at, [title, detail]) =>
    el(
      "li",
      "",
      el(
        "div",
        "spread",
        el("b", "", title),
        el("time", { className: "faint", title: at }, timeText(at)),
      ),
      el("p", "faint", detail),
    );
  const steps = card?.steps.map((step) => step.label).join(" → ");
  const said =
    card && item(card.at, [`“${card.text}”`, `${t("Understood as: ", "理解为：")}${steps}`]);
  return el(
    "ol",
    "timeline",
    said,
    ...rows.flatMap((row) => happenings(row).map((line) => item(row.at, line))),
  );
}

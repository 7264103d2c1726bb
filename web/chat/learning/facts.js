// What the robot remembers, in words and on the map.

import { button, el, iconButton } from "/shared/dom.js";
import { t } from "/shared/language.js";
import { metres, pointText, timeText } from "/shared/words.js";
import { scene } from "../api.js";
import { openStory } from "../audit/story.js";
import { nameOf, placeNear } from "../places/store.js";
import { domainText } from "../receipt.js";

/** @import {Point} from "/shared/types.js" */
/**
 * @typedef {{id: string, body_id: string, evidence_domain: string, map: string, faded: boolean,
 *   action_ids: string[]} & (
 *   | {kind: "trip_time", from: Point, to: Point, speed_mps: number, seconds: number}
 *   | {kind: "pace", speed_mps: number, seconds_per_m: number}
 *   | {kind: "place", pose: Point, tries: number, failures: number, typical_error_m: number | null}
 *   | {kind: "trouble", spot: Point, failures: number, passes: number}
 *   | ({kind: "sighting", label: string, seen_at: string} & Point))} Fact
 */

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds >= 120) return `${Math.round(seconds / 60)} ${t("min", "分钟")}`;
  return `${seconds.toFixed(seconds < 10 ? 1 : 0)} ${t("s", "秒")}`;
}

/**
 * @param {Point} point
 * @param {number} withinM
 */
function name(point, withinM) {
  const place = placeNear(point, withinM);
  return place ? nameOf(place) : pointText(point);
}

/**
 * @param {Fact} fact
 * @returns {[text: string, points: Point[]]}
 */
function tell(fact) {
  switch (fact.kind) {
    case "trip_time": {
      const [trip, time] = [
        `${name(fact.from, 0.6)} → ${name(fact.to, 0.05)}`,
        duration(fact.seconds),
      ];
      return [t(`${trip}: usually ${time}`, `${trip}：通常 ${time}`), [fact.from, fact.to]];
    }
    case "pace": {
      const [time, speed] = [duration(fact.seconds_per_m), fact.speed_mps];
      return [t(`${time} a metre, at up to ${speed} m/s`, `限速 ${speed} m/s 时每米 ${time}`), []];
    }
    case "place": {
      const { pose, tries, failures, typical_error_m: error } = fact;
      const [place, reached] = [name(pose, 0.05), tries - failures];
      const off = error === null ? "" : t(`, ${metres(error)} off`, `，误差 ${metres(error)}`);
      const text = t(
        `${place}: reached ${reached} of ${tries} times`,
        `${place}：${tries} 次里到达 ${reached} 次`,
      );
      return [text + off, [pose]];
    }
    case "trouble": {
      const [spot, count] = [pointText(fact.spot), fact.failures];
      return [t(`Gave up ${count} times at ${spot}`, `在 ${spot} 放弃了 ${count} 次`), [fact.spot]];
    }
    case "sighting": {
      const [spot, time] = [pointText(fact), timeText(fact.seen_at)];
      return [
        t(
          `${fact.label}: last seen at ${spot}, ${time}`,
          `${fact.label}：${time} 最后见于 ${spot}`,
        ),
        [fact],
      ];
    }
  }
}

/** @param {string[]} actionIds Newest first. */
export function evidenceLink(actionIds) {
  const count = actionIds.length;
  const text = t(count === 1 ? "1 receipt" : `${count} receipts`, `${count} 张回执`);
  return count > 0 && button("link", () => openStory(actionIds[0]), text);
}

/**
 * @param {Fact} fact
 * @param {() => unknown} forget
 */
export function factItem(fact, forget) {
  const [text, points] = tell(fact);
  const detail = [
    domainText(fact),
    scene.bodies.length > 1 && fact.body_id,
    fact.faded && t("outweighed by newer evidence", "已被更新的证据推翻"),
  ];
  const words = el(
    "span",
    "grow",
    el(fact.faded ? "s" : "b", "", text),
    el("span", "faint", detail.filter(Boolean).join(" · ")),
  );
  return el(
    "li",
    "",
    button("entry", () => points.length && scene.view.frame(points), words),
    evidenceLink(fact.action_ids),
    iconButton("close", t(`Forget: ${text}`, `忘记：${text}`), forget),
  );
}

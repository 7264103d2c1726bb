// What the robot could learn, and the decisions that can be taken back.

import { button, el, form } from "/shared/dom.js";
import { t } from "/shared/language.js";
import { timeText } from "/shared/words.js";
import { evidenceLink } from "./facts.js";

/**
 * @typedef {{id: string, origin: string, text: string, is_name: boolean, count: number,
 *   meaning: string | null, action_ids: string[]}} Item
 * @typedef {{version: number, at: string, summary: string, did: string, of?: number}} Change
 * @typedef {(decision: {do: string} & Record<string, unknown>) => unknown} Decide
 */

/** @type {Record<string, [name: string, tone: string]>} */
const ORIGINS = {
  missed: [t("Not understood", "没听懂"), ""],
  confirmed: [t("Confirmed", "已确认"), "good"],
  corrected: [t("Said another way", "换了说法"), "info"],
  suggested: [t("Suggestion", "建议"), "warn"],
};

/**
 * @param {Item} item
 * @param {Decide} decide
 */
export function reviewItem({ id, origin, text, is_name, count, meaning, action_ids }, decide) {
  const [why, tone] = ORIGINS[origin];
  const isSentence = origin !== "suggested";
  const means = el("input", { name: "means", required: !meaning, autocomplete: "off" });
  const hint = is_name
    ? t("Which place is it?", "它是哪个地点？")
    : t("What does it mean?", "它是什么意思？");
  means.ariaLabel = hint;
  means.placeholder = meaning ? t("Or give another meaning", "或者填写别的意思") : hint;
  /** @param {boolean} example */
  const accept = (example) =>
    decide({ do: "accept", item: id, means: means.value.trim() || null, example });
  const choices = el(
    "div",
    "row",
    el("button", "primary", t("Accept", "接受")),
    isSentence &&
      !is_name &&
      button("", () => accept(true), t("As a model example", "作为模型示例")),
    button("dismiss", () => decide({ do: "dismiss", item: id }), t("Dismiss", "忽略")),
    evidenceLink(action_ids),
  );
  const badge = el("span", `badge ${tone}`, isSentence && count > 1 ? `${why} × ${count}` : why);
  const parts = [
    el("div", "spread", el("b", "", text), badge),
    meaning && el("p", "", `→ ${meaning}`),
  ];
  return el(
    "li",
    "",
    form("review stack", () => accept(false), ...parts, isSentence && means, choices),
  );
}

/**
 * Newest first, without those that were undone.
 * @param {Change[]} changes
 * @param {Decide} decide
 */
export function changeItems(changes, decide) {
  const undone = new Set(changes.map((change) => change.of));
  const standing = changes.filter(({ version, did }) => did !== "undo" && !undone.has(version));
  return standing.reverse().map(({ version, at, summary, did }) => {
    const deed = did === "accept" ? t("accepted", "已接受") : t("dismissed", "已忽略");
    const detail = `${t("Version", "版本")} ${version} · ${deed} · ${timeText(at)}`;
    const words = el("span", "grow", el("b", "", summary), el("span", "faint", detail));
    return el(
      "li",
      "change",
      words,
      button("undo", () => decide({ do: "undo", version }), t("Undo", "撤销")),
    );
  });
}

// One message and all that came of it: how it was understood, its steps, and their receipts.

import { button, el, fill, icon } from "/shared/dom.js";
import { nameAmong, t } from "/shared/language.js";
import { bodyName, degrees, timeText } from "/shared/words.js";
import { say, scene } from "../api.js";
import { openStory } from "../audit/story.js";
import { duration } from "../learning/facts.js";
import { consoleLink, NEEDS_OPERATOR } from "../operator.js";
import { placeById } from "../places/store.js";
import { domainText, gauges, verdict, witness } from "../receipt.js";

/** @import {Card, Step} from "../api.js" */

const STAGES = [t("Check", "检查"), t("Release", "放行"), t("Move", "执行"), t("Verify", "验证")];

/** @type {Record<string, [name: string, tone: string, stage?: number]>} */
const PHASES = {
  planned: [t("Next", "待执行"), ""],
  submitted: [t("Checking", "检查中"), "busy", 0],
  awaiting_approval: [t("Waiting for approval", "等待批准"), "warn", 1],
  accepted: [t("Accepted", "已受理"), "busy", 1],
  running: [t("Under way", "执行中"), "busy", 2],
  stopping: [t("Stopping", "正在停止"), "warn", 2],
  ended: [t("Done", "已完成"), "good"],
  not_done: [t("Not done", "未执行"), ""],
  unknown: [t("Outcome unknown", "结果未知"), "bad"],
};

/** @param {import("/shared/types.js").Receipt} receipt A failed try, or a stop on a way round. */
function earlierItem(receipt) {
  const isStop = receipt.final_state === "COMPLETED";
  const what = isStop ? t("Went round", "绕行") : t("Earlier try", "之前的尝试");
  const details = button("link", () => openStory(receipt.action_id), what);
  return el("div", "spread earlier", details, verdict(receipt));
}

/** @param {Step} step */
function stepItem({ label, action_id, phase, receipt, earlier = [], estimate_s }) {
  const [name, tone, stage] = PHASES[phase] ?? [phase, ""];
  const state = receipt ? verdict(receipt) : el("span", `badge ${tone}`, name);
  const item = el("li", `step stack ${phase}`, el("div", "spread", el("b", "label", label), state));
  item.append(...earlier.map(earlierItem));
  if (receipt) {
    const details = button("link", () => openStory(receipt.action_id), t("Receipt", "回执"));
    const lifted = NEEDS_OPERATOR.includes(receipt.error_code ?? "") && consoleLink();
    const source = el("div", "spread", el("span", "faint", domainText(receipt)), details);
    const terms = el("span", "faint", `${receipt.final_state} · ${receipt.evidence_level}`);
    fill(item, ...item.children, gauges(receipt), witness(receipt), lifted, source, terms);
  } else if (action_id && stage !== undefined) {
    const stages = STAGES.map((text, at) =>
      el("li", at < stage ? "past" : at === stage ? "now" : "", text),
    );
    const waiting = phase === "awaiting_approval" && consoleLink();
    fill(
      item,
      ...item.children,
      el("ol", { className: `stages columns ${tone}`, ariaHidden: "true" }, ...stages),
      waiting,
      estimate_s !== undefined &&
        el(
          "span",
          "faint estimate",
          t("Usually takes about ", "通常需要约 ") + duration(estimate_s),
        ),
    );
  }
  return item;
}

/**
 * The answers to a card's question, in the language that it was asked in.
 * @param {Card} card
 */
function answers({ state, lang, understood }) {
  const { ask } = understood.reading;
  if (state === "offering" || (state === "asking" && ask?.did_you_mean)) {
    return lang === "zh" ? ["是", "不"] : ["Yes", "No"];
  }
  const candidates = state === "asking" ? (ask?.which_place?.candidates ?? []) : [];
  return candidates.slice(0, 8).map((id) => nameAmong(placeById(id)?.names ?? [id], lang));
}

/** @param {Card} card */
function caption({ at, body_id, understood, steps }) {
  const body = scene.bodies.length > 1 ? scene.body(body_id) : undefined;
  const count = steps.length;
  const reading = understood.model
    ? t(`read by the model ${understood.model}`, `由模型 ${understood.model} 理解`)
    : count > 0 &&
      t(`understood as ${count === 1 ? "1 step" : `${count} steps`}`, `理解为 ${count} 个步骤`);
  const taught = understood.lesson && t("a learned phrase", "学会的说法");
  return [timeText(at), body && bodyName(body), taught, reading].filter(Boolean).join(" · ");
}

export class CardView {
  #steps = el("ol", "steps");
  #said;
  /** @type {Card} */
  #card;

  /** @param {Card} card */
  constructor(card) {
    this.#card = card;
    const spoken = card.source === "voice" && icon("microphone");
    this.#said = el("p", { className: "said", lang: card.lang }, spoken, el("span", "", card.text));
    this.element = el("li", { id: card.id });
    this.show(card);
  }

  /** @param {Card} card */
  show(card) {
    this.#card = card;
    this.element.className = `exchange ${card.state}`;
    fill(this.#steps, ...card.steps.map(stepItem));
    const choices = answers(card).map((text) =>
      button("", () => say(text, { body_id: card.body_id, reply_to: card.id }), text),
    );
    const answer = el(
      "div",
      "card answer",
      el("p", { className: "reply", lang: card.lang }, card.reply || "…"),
      card.steps.length > 0 && this.#steps,
      choices.length > 0 && el("div", "row choices", ...choices),
    );
    fill(this.element, this.#said, answer, el("p", "caption", caption(card)));
  }

  /**
   * @param {number} index
   * @param {Step} step
   */
  showStep(index, step) {
    this.#card.steps[index] = step;
    this.#steps.children[index]?.replaceWith(stepItem(step));
  }

  /** @param {import("/shared/types.js").Action} action */
  showProgress({ action_id, command, remaining }) {
    const index = this.#card.steps.findIndex((step) => step.action_id === action_id);
    const label = this.#steps.children[index]?.querySelector(".running > .stages > .now");
    if (!label || remaining === null) return;
    const left = command?.do === "turn" ? degrees(remaining) : `${remaining.toFixed(1)} m`;
    label.textContent = t(`${left} to go`, `还剩 ${left}`);
  }
}

// The conversation: one list item a message.

import { button, element } from "./dom.js";
import { wordsIn } from "./words.js";

/** @import {Card, Receipt, Step} from "./api.js" */
/** @typedef {typeof wordsIn.en} Words */

export class Conversation {
  consoleUrl = "";
  /** @type {Map<string, {item: HTMLElement, steps: HTMLElement, words: Words}>} */
  #shown = new Map();
  #list;
  #say;

  /**
   * @param {HTMLElement} list
   * @param {(text: string, replyTo: string) => void} say
   */
  constructor(list, say) {
    this.#list = list;
    this.#say = say;
  }

  clear() {
    this.#shown.clear();
    this.#list.replaceChildren();
  }

  /**
   * @param {Card} card
   * @param {"append" | "prepend"} where For a card that is not yet shown.
   */
  show(card, where) {
    const words = wordsIn[card.lang];
    const steps = element("ol", "steps", ...card.steps.map((step) => this.#step(step, words)));
    const answer = element("div", "answer", element("p", "reply", card.reply || "…"), steps);
    const item = element("li", "card", element("p", "said", card.text), answer);
    item.lang = card.lang;
    item.dataset.state = card.state;

    const old = this.#shown.get(card.id);
    // Any newer message ends an offer.
    if (!old && where === "append") this.#list.querySelector(".choices")?.remove();
    const newest = old ? !old.item.nextSibling : where === "append" || this.#shown.size === 0;
    if (card.state === "offering" && newest) {
      const choices = [words.yes, words.no].map((word) =>
        button(word, () => this.#say(word, card.id)),
      );
      answer.append(element("p", "row choices", ...choices));
    }
    if (old) old.item.replaceWith(item);
    else this.#list[where](item);
    this.#shown.set(card.id, { item, steps, words });
  }

  /**
   * @param {string} cardId
   * @param {number} index
   * @param {Step} step
   */
  showStep(cardId, index, step) {
    const shown = this.#shown.get(cardId);
    shown?.steps.children[index]?.replaceWith(this.#step(step, shown.words));
  }

  /**
   * @param {Step} step
   * @param {Words} words
   */
  #step({ label, phase, receipt }, words) {
    const states = receipt
      ? [receipt.final_state, receipt.evidence_level, receipt.evidence_domain]
      : [words.phases[phase]];
    const badges = states.filter((state) => state !== "NONE").map(badge);
    const item = element(
      "li",
      "step",
      element("p", "row", element("strong", "", label), ...badges),
    );
    if (receipt) item.append(...evidence(receipt, words));
    if (phase === "awaiting_approval" && this.consoleUrl.startsWith("http")) {
      const link = element("a", "", words.console);
      link.href = this.consoleUrl;
      link.target = "_blank";
      item.append(link);
    }
    return item;
  }
}

/** @param {string} value */
function badge(value) {
  const made = element("span", "badge", value);
  made.dataset.value = value;
  return made;
}

/**
 * @param {Receipt} receipt
 * @param {Words} words
 */
function evidence(receipt, words) {
  const whole = element(
    "details",
    "detail",
    element("summary", "", `${words.receipt} ${receipt.action_id}`),
    element("pre", "", JSON.stringify(receipt, null, 2)),
  );
  const measured = receipt.verification;
  if (!measured) return [whole];
  /** @type {(name: string, key: keyof import("./api.js").Errors, unit: (value: number) => string) => HTMLElement} */
  const line = (name, key, unit) => {
    const limit = measured.tolerance[key];
    const allowed = limit === undefined ? "" : ` (${words.allowed} ${unit(limit)})`;
    return element("p", "detail", `${name} ${unit(Math.abs(measured[key]))}${allowed}`);
  };
  return [
    line(words.position, "position_error_m", (metres) => `${metres.toFixed(3)} m`),
    line(words.heading, "yaw_error_rad", (radians) => `${((radians * 180) / Math.PI).toFixed(1)}°`),
    whole,
  ];
}

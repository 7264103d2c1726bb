// The actions that wait for a decision. A card is made once, from one envelope, and never refilled.

import { button, disclosure, el, facts, icon, json } from "/shared/dom.js";
import { t } from "/shared/language.js";
import { drawSteps } from "/shared/map/marks.js";
import {
  callerText,
  commandText,
  modeBadge,
  modeMeaning,
  speedText,
  timeText,
} from "/shared/words.js";
import { api, order, scene, watch } from "./desk.js";
import { whenSteady } from "./steady.js";

/** @import {Pending} from "./desk.js" */

/** A card that has ended keeps its room for a while, so that no other slides under the pointer. */
const LINGER_MS = 3000;

class Card {
  /** @type {number | undefined} */
  endedAt;
  #expiry = el("span", "");
  #outcome = el("p", { className: "outcome", role: "status" });
  #decision;

  /** @param {Pending} pending */
  constructor(pending) {
    this.pending = pending;
    const { envelope, envelope_hash, caller, commands } = pending;
    const { action_id, body_id, execution_mode: mode } = envelope;
    const reason = el("input", { name: "reason", maxLength: 200 });
    reason.placeholder = reason.ariaLabel = t(
      "Reason, if you deny (optional)",
      "拒绝的理由（可不填）",
    );
    const count = commands.length;
    const label =
      count > 1 ? t(`Approve ${count} steps`, `批准全部 ${count} 步`) : t("Approve", "批准");
    const approve = whenSteady(el("button", "primary approve", icon("check"), label), () =>
      this.#decide({ do: "approve", action_id, envelope_hash }, t("Approved", "已批准")),
    );
    const deny = () =>
      this.#decide(
        { do: "deny", action_id, reason: reason.value.trim() || null },
        t("Denied", "已拒绝"),
      );
    const buttons = el("div", "columns", button("danger deny", deny, t("Deny", "拒绝")), approve);
    this.#decision = el("fieldset", "decision stack", reason, buttons, this.#outcome);

    const steps = commands.map((command) =>
      el("li", "", el("p", "", commandText(command), " ", el("span", "faint", speedText(command)))),
    );
    this.element = el(
      "li",
      `card pending mode-${mode}`,
      el(
        "div",
        "row",
        el("h3", "", body_id),
        modeBadge(mode),
        el("span", "faint", modeMeaning(mode)),
      ),
      el("ol", "commands", ...steps),
      facts([
        [t("Asked by", "请求方"), callerText(caller)],
        [
          t("Retry of", "重试"),
          envelope.retry_of && el("code", "", el("bdi", "", envelope.retry_of)),
        ],
        [t("Expires", "过期时间"), this.#expiry],
        [t("Action", "动作编号"), el("code", "", el("bdi", "", action_id))],
        [t("Hash", "哈希"), el("code", { title: envelope_hash }, `${envelope_hash.slice(0, 23)}…`)],
      ]),
      disclosure(t("The exact envelope", "完整的请求内容"), () =>
        json({ envelope_hash, envelope }),
      ),
      this.#decision,
    );
    const showOnMap = () => scene.chosen?.body_id === body_id || scene.choose(body_id);
    this.element.addEventListener("pointerenter", showOnMap);
    this.element.addEventListener("focusin", showOnMap);
  }

  tick() {
    const { expires_at } = this.pending;
    const left = Math.max(0, Math.floor((Date.parse(expires_at) - api.now()) / 1000));
    const clock = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
    this.#expiry.textContent = timeText(expires_at) + t(`, in ${clock}`, `，还剩 ${clock}`);
  }

  end() {
    this.endedAt ??= performance.now();
    this.#decision.disabled = true;
    this.element.classList.add("ended");
    this.#outcome.textContent ||= t("No longer waiting", "已不再等待");
  }

  /**
   * @param {Parameters<typeof order>[0]} decision
   * @param {string} outcome
   */
  async #decide(decision, outcome) {
    this.#decision.disabled = true;
    if (await order(decision)) this.#outcome.textContent = outcome;
    else this.#decision.disabled = this.endedAt !== undefined;
  }
}

export function approvalsPanel() {
  /** @type {Map<string, Card>} By envelope hash, which covers the action's id. */
  const cards = new Map();
  const list = el("ol", "stack");
  const nothing = el("p", "card empty", t("Nothing is waiting for you.", "没有等待批准的动作。"));
  const canHover = matchMedia("(hover: hover)");

  watch((view) => {
    if (typeof view !== "object") return;
    const waiting = new Map(view.pending.map((pending) => [pending.envelope_hash, pending]));
    for (const [hash, pending] of waiting) {
      if (cards.has(hash)) continue;
      if (!cards.size) scene.choose(pending.envelope.body_id);
      const card = new Card(pending);
      cards.set(hash, card);
      list.append(card.element);
    }
    const aiming = canHover.matches && list.querySelector(".decision:hover");
    for (const [hash, card] of cards) {
      if (waiting.has(hash)) card.tick();
      else card.end();
      if (card.endedAt === undefined || performance.now() - card.endedAt < LINGER_MS || aiming)
        continue;
      card.element.remove();
      cards.delete(hash);
    }
    [nothing.hidden, list.hidden] = [cards.size > 0, cards.size === 0];
    scene.view.redraw();
  });

  scene.view.liveLayers.push((pen) => {
    for (const { pending, endedAt } of cards.values()) {
      const { body_id } = pending.envelope;
      if (endedAt !== undefined || !scene.shows(body_id)) continue;
      drawSteps(
        pen,
        scene.body(body_id)?.condition.pose ?? null,
        pending.commands,
        pen.colour.pending,
      );
    }
  });
  const heading = el("h2", "", t("Waiting for approval", "等待批准"));
  return el("section", { id: "approvals", className: "stack" }, heading, nothing, list);
}

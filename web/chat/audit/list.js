// The audit view: every receipt in the ledger, whether the chain verifies, and export.

import { button, el, field, fill, select } from "/shared/dom.js";
import { t } from "/shared/language.js";
import { causeOf } from "/shared/net.js";
import { bodyName, timeText } from "/shared/words.js";
import { api, on, scene } from "../api.js";
import { titleOf } from "../places/store.js";
import { VERDICTS, verdict } from "../receipt.js";
import { chainStatus, exportButton } from "./chain.js";
import { closeStory, openStory, storyView } from "./story.js";

/** @import {Receipt} from "/shared/types.js" */

/** @param {Receipt} receipt */
function receiptItem(receipt) {
  const { action_id, body_id, caller, finished_at, error_code } = receipt;
  const detail = [
    timeText(finished_at),
    scene.bodies.length > 1 && body_id,
    caller.name,
    error_code,
  ];
  const text = el(
    "span",
    "grow",
    el("b", "", titleOf(receipt)),
    el("span", "faint", detail.filter(Boolean).join(" · ")),
  );
  return el(
    "li",
    "",
    button("entry", () => openStory(action_id), text, verdict(receipt)),
  );
}

function filters() {
  /** @type {[string, string]} */
  const any = ["", t("Any", "全部")];
  const state = select("state", [
    any,
    ...Object.entries(VERDICTS).map(([id, [name]]) => /** @type {[string, string]} */ ([id, name])),
  ]);
  const body = select("body_id", [any]);
  const caller = el("input", { name: "caller", placeholder: any[1], autocapitalize: "none" });
  const [from, to] = ["from", "to"].map((name) => el("input", { name, type: "date" }));
  on("body", (status) => {
    if ([...body.options].some(({ value }) => value === status.body_id)) return;
    body.append(el("option", { value: status.body_id }, bodyName(status)));
  });
  /** @type {(day: HTMLInputElement, daysLater: number) => string} The user's own midnight. */
  const midnight = (day, daysLater) => {
    const time = new Date(`${day.value}T00:00`);
    return time.setDate(time.getDate() + daysLater) ? time.toISOString() : "";
  };
  return {
    element: el(
      "div",
      "stack",
      el(
        "div",
        "columns",
        field(t("Result", "结果"), state),
        field(t("Robot", "机器人"), body),
        field(t("Asked by", "请求方"), caller),
      ),
      el("div", "columns", field(t("From", "从"), from), field(t("To", "到"), to)),
    ),
    query() {
      const all = {
        state: state.value,
        body_id: body.value,
        caller: caller.value.trim(),
        since: midnight(from, 0),
        until: midnight(to, 1),
      };
      return new URLSearchParams(Object.entries(all).filter(([, value]) => value));
    },
  };
}

export function auditPanel() {
  const filter = filters();
  const chain = chainStatus();
  const [list, end] = [el("ol", "entries"), el("div", "empty")];
  const tools = el(
    "div",
    "toolbar stack",
    el("div", "spread", chain.element, exportButton(filter.query)),
    filter.element,
  );
  const panel = el("section", "", el("div", "scroll overview", tools, list, end), storyView);
  let [asked, paged] = [0, false];

  /** @param {string} [after] The last action of the page before. */
  async function load(after) {
    if (panel.hidden) return;
    const [turn, query] = [++asked, filter.query()];
    if (after) query.set("after", after);
    paged = Boolean(after);
    try {
      /** @type {{receipts: Receipt[], next: string | null}} */
      const { receipts, next } = await api.get(`audit/receipts?${query}`);
      if (turn !== asked) return;
      if (!after) fill(list);
      list.append(...receipts.map(receiptItem));
      const nothing = !list.children.length && t("No receipt matches.", "没有符合条件的回执。");
      fill(end, next ? button("more", () => load(next), t("Show more", "显示更多")) : nothing);
    } catch (error) {
      fill(list);
      fill(end, el("p", "problem", causeOf(error)));
    }
  }

  filter.element.onchange = () => load();
  panel.addEventListener("shown", () => {
    load();
    chain.checkIfOld();
  });
  panel.addEventListener("hidden", closeStory);
  on("history", () => load());
  on("step", ({ step }) => step.receipt && !paged && load());
  return panel;
}

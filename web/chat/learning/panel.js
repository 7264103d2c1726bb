// The learning view: the review list, the facts, and what was decided.

import { el, refill } from "/shared/dom.js";
import { toast } from "/shared/frame.js";
import { lang, t } from "/shared/language.js";
import { causeOf } from "/shared/net.js";
import { api, on, scene } from "../api.js";
import { factItem } from "./facts.js";
import { changeItems, reviewItem } from "./review.js";

/** @import {Fact} from "./facts.js" */
/** @import {Change, Decide, Item} from "./review.js" */

const MAX_SHOWN = 100;

/**
 * @param {string} className
 * @param {string} title
 */
function part(className, title) {
  const list = el("ul", `entries ${className}`);
  return { list, nodes: [el("h2", "part", title), list] };
}

/**
 * @param {HTMLElement[]} items
 * @param {string} none
 */
const orElse = (items, none) =>
  items.length ? items.slice(0, MAX_SHOWN) : [el("li", "empty", none)];

export function learningPanel() {
  const open = part("open", t("To review", "待审核"));
  const known = part("known", t("Remembered on this map", "这张地图上的记忆"));
  const decided = part("decided", t("Decided", "已处理"));
  const panel = el(
    "section",
    "",
    el("div", "scroll", ...[open, known, decided].flatMap((it) => it.nodes)),
  );
  /** @type {Fact[]} */
  let facts = [];

  /** @type {(path: string, body: object) => Promise<void>} */
  const send = (path, body) =>
    api.post(path, body).then(load, (error) => toast(causeOf(error), "bad"));
  /** @type {Decide} */
  const decide = (decision) => send(`review?lang=${lang}`, decision);

  async function loadReview() {
    /** @type {{items: Item[], changes: Change[]}} */
    const { items, changes } = await api.get(`review?lang=${lang}`);
    const hint = t(
      "Sentences that I miss, and places that keep failing, show up here.",
      "我没听懂的话和总是失败的地点会出现在这里。",
    );
    refill(open.list, items, () =>
      orElse(
        items.map((item) => reviewItem(item, decide)),
        hint,
      ),
    );
    refill(decided.list, changes, () =>
      orElse(changeItems(changes, decide), t("Nothing yet.", "还没有。")),
    );
  }

  async function loadFacts() {
    /** @type {Fact[]} */
    const all = await api.get("memory");
    facts = all.filter((fact) => fact.map === scene.body(fact.body_id)?.map?.digest);
    const hint = t("Every verified trip adds to this.", "每一趟经过验证的行程都会记在这里。");
    /** @param {Fact} fact */
    const item = (fact) => factItem(fact, () => send(`memory/${fact.id}/forget`, {}));
    refill(known.list, facts, () => orElse(facts.map(item), hint));
    scene.view.redrawAll();
  }

  function load() {
    if (panel.hidden) return;
    /** @type {(list: HTMLElement) => (error: unknown) => void} */
    const failed = (list) => (error) =>
      refill(list, causeOf(error), (why) => [el("li", "empty", why)]);
    loadReview().catch(failed(open.list));
    loadFacts().catch(failed(known.list));
  }

  scene.view.stillLayers.push((pen) => {
    if (panel.hidden) return;
    const spots = facts.flatMap((fact) =>
      fact.kind === "trouble" && !fact.faded ? [fact.spot] : [],
    );
    pen.discs(spots, Math.max(8, pen.pixelsPerMetre / 2), {
      stroke: pen.colour.ink,
      width: 2,
      dash: [3, 3],
    });
  });
  panel.addEventListener("shown", load);
  panel.addEventListener("hidden", () => scene.view.redrawAll());
  on("card", (card) => ["pending", "running"].includes(card.state) || load());
  on("history", load);
  return panel;
}

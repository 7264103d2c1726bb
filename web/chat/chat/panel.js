// The conversation, its first-use hints, and the line to type in.

import { button, el, form, icon, refill } from "/shared/dom.js";
import { toast } from "/shared/frame.js";
import { t } from "/shared/language.js";
import { causeOf } from "/shared/net.js";
import { bodyName } from "/shared/words.js";
import { api, on, say, scene } from "../api.js";
import { base, goTo, nameOf, placesHere } from "../places/store.js";
import { CardView } from "./card.js";
import { voiceButton } from "./voice.js";

/** Past this, a page that stays open for days lets its oldest cards go. */
const MAX_CARDS = 300;
const NEAR_END_PX = 60;

/** Commands that work on this site. */
function hints() {
  const pose = base()?.condition.pose;
  const away = placesHere().filter(
    (it) => !pose || Math.hypot(it.pose.x - pose.x, it.pose.y - pose.y) > 0.5,
  );
  const [first, second] = away.slice(0, 2).map(nameOf);
  return [
    first && goTo(first),
    second && goTo(second) + t(", then come back", "，然后回来"),
    t("turn left 90 degrees", "左转90度"),
    t("where are you?", "你在哪？"),
  ];
}

function composer() {
  const input = el("input", {
    id: "text",
    autocomplete: "off",
    maxLength: 1000,
    enterKeyHint: "send",
  });
  const send = el(
    "button",
    { className: "icon primary", ariaLabel: t("Send", "发送") },
    icon("send"),
  );
  const submit = async () => {
    const text = input.value;
    if (!text.trim()) return;
    input.value = "";
    if (!(await say(text))) input.value ||= text;
  };
  /** @param {string} text */
  const suggest = (text) => {
    input.value = text;
    input.focus();
  };
  const address = () => {
    const name = scene.pinned ? bodyName(scene.pinned) : t("the robot", "机器人");
    input.placeholder = input.ariaLabel = t(`Tell ${name} what to do`, `告诉${name}要做什么`);
  };
  address();
  on("history", address);
  scene.addEventListener("choose", address);
  input.autofocus = matchMedia("(pointer: fine)").matches;
  return { element: form("composer", submit, voiceButton(suggest), input, send), suggest };
}

export function chatPanel() {
  /** @type {Map<string, CardView>} */
  const shown = new Map();
  const { element: compose, suggest } = composer();
  const list = el("ol", { id: "cards", role: "log" });
  const examples = el("div", "hints row");
  const welcome = el(
    "div",
    "welcome stack",
    el("h2", "", t("Where should the robot go?", "想让机器人去哪里？")),
    el(
      "p",
      "faint",
      t(
        "Say it in your own words, or click the map. Every trip ends with a receipt of what was measured.",
        "用平常的话说，或者直接点地图。每次行动结束后都有一张写着实测结果的回执。",
      ),
    ),
    examples,
  );
  const older = button("older", showOlder, t("Earlier messages", "更早的消息"));
  const log = el("div", "scroll", welcome, older, list);
  const panel = el("section", "", log, compose);

  let following = true;
  log.onscroll = () => {
    following = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_END_PX;
  };
  const keepEnd = () => {
    if (following) log.scrollTop = log.scrollHeight;
  };
  const sizes = new ResizeObserver(keepEnd);
  for (const part of [log, list]) sizes.observe(part);
  compose.addEventListener("submit", () => {
    following = true;
  });

  /** @param {boolean} more */
  function showStart(more) {
    [older.hidden, welcome.hidden] = [!more, more];
  }

  /** @param {import("../api.js").History} history */
  function prepend({ cards, next }) {
    for (const card of cards) {
      if (shown.has(card.id)) continue;
      const view = new CardView(card);
      shown.set(card.id, view);
      list.prepend(view.element);
    }
    showStart(next !== null);
  }

  async function showOlder() {
    try {
      prepend(await api.get(`history?before=${list.firstElementChild?.id}`));
    } catch (error) {
      toast(causeOf(error), "bad");
    }
  }

  const showHints = () =>
    refill(examples, hints(), (texts) =>
      texts.map((text) => text && button("", () => suggest(text), text)),
    );
  showStart(false);
  on("places", showHints);
  scene.addEventListener("choose", showHints);
  on("history", (history) => {
    shown.clear();
    list.replaceChildren();
    prepend(history);
    keepEnd();
  });
  on("card", (card) => {
    const known = shown.get(card.id);
    if (known) return known.show(card);
    const view = new CardView(card);
    shown.set(card.id, view);
    list.append(view.element);
    while (following && shown.size > MAX_CARDS && list.firstElementChild) {
      shown.delete(list.firstElementChild.id);
      list.firstElementChild.remove();
      showStart(true);
    }
    keepEnd();
  });
  on("step", ({ card_id, index, step }) => shown.get(card_id)?.showStep(index, step));
  on("body", ({ action }) => action?.trace_id && shown.get(action.trace_id)?.showProgress(action));
  return panel;
}

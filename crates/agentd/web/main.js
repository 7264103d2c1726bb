// Joins the stream, the conversation, the map and the controls.

import { call, chat, follow, Unauthorised } from "./api.js";
import { Conversation } from "./cards.js";
import { button, byId } from "./dom.js";
import { MapView } from "./map.js";
import { lang, nameOf, words } from "./words.js";

const PLACE_HINTS = 4;

const input = /** @type {HTMLInputElement} */ (byId("text"));
const map = new MapView(/** @type {HTMLCanvasElement} */ (byId("map")));
const conversation = new Conversation(byId("cards"), say);
/** What is wrong, most pressing first. The first that is not empty is shown. */
const problems = { send: "", stream: "", link: "", places: "", body: "" };
/** The page follows the first body, which is the one that chat addresses. */
let bodyId = "";

/** @param {Partial<typeof problems>} changed */
function notice(changed) {
  const text = Object.values(Object.assign(problems, changed)).find(Boolean) ?? "";
  if (byId("notice").textContent !== text) byId("notice").textContent = text;
}

/**
 * @param {string} text
 * @param {string} [replyTo]
 */
async function say(text, replyTo) {
  try {
    await chat(text, replyTo);
    notice({ send: "" });
    return true;
  } catch (error) {
    const cause = error instanceof Unauthorised ? words.noToken : String(error);
    notice({ send: words.notSent + cause });
    return false;
  }
}

/** @param {import("./api.js").History} history */
function showOlder({ cards, next }) {
  for (const card of cards) conversation.show(card, "prepend");
  const older = byId("older");
  older.hidden = !next;
  older.onclick = async () => showOlder(await (await call(`history?before=${next}`)).json());
}

/** @param {() => void} change Keeps the newest card in view, unless the reader has scrolled up. */
function keepingEnd(change) {
  const log = byId("log");
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 80;
  change();
  if (atEnd) log.scrollTop = log.scrollHeight;
}

/** @param {import("./api.js").Event} event */
function onEvent(event) {
  switch (event.kind) {
    case "history":
      conversation.clear();
      keepingEnd(() => showOlder(event));
      break;
    case "card":
      keepingEnd(() => conversation.show(event, "append"));
      break;
    case "step":
      keepingEnd(() => conversation.showStep(event.card_id, event.index, event.step));
      break;
    case "link":
      conversation.consoleUrl = event.console_url;
      notice({ stream: "", link: event.up ? "" : words.noDaemon });
      break;
    case "places": {
      map.places = event.places;
      map.redraw();
      notice({ places: event.problem ?? "" });
      const trips = event.places.slice(0, PLACE_HINTS).map((place) => words.goTo + nameOf(place));
      const hints = [...trips, words.whereAreYou].map((hint) => button(hint, () => fill(hint)));
      byId("hints").replaceChildren(...hints);
      break;
    }
    case "body": {
      bodyId ||= event.body_id;
      if (event.body_id !== bodyId) break;
      const mode = byId("mode");
      mode.hidden = false;
      mode.textContent = event.mode;
      mode.dataset.value = event.mode;
      notice({ body: event.not_ready?.message ?? "" });
      map.showBody(event);
      break;
    }
    case "path":
    case "scan":
      if (event.body_id !== bodyId) break;
      map[event.kind] = event.points;
      map.redraw();
      break;
  }
}

/** @param {string} text */
function fill(text) {
  input.value = text;
  input.focus();
}

document.documentElement.lang = lang;
byId("stop").textContent = words.stop;
byId("send").textContent = words.send;
byId("older").textContent = words.older;
byId("map").ariaLabel = words.map;
input.placeholder = words.prompt;
input.ariaLabel = words.prompt;
input.focus();

byId("stop").onclick = () => say(words.stop);
byId("compose").onsubmit = async (event) => {
  event.preventDefault();
  const text = input.value;
  input.value = "";
  if (!(await say(text))) input.value ||= text;
};
follow(onEvent, (error) => {
  notice({ stream: error instanceof Unauthorised ? words.noToken : words.lost });
});

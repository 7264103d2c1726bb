// agentd's API and its live stream. The types are the parts of src/api.rs that the page reads.

import { toast } from "/shared/frame.js";
import { t } from "/shared/language.js";
import { Scene } from "/shared/map/scene.js";
import { Api, causeOf } from "/shared/net.js";

/** @import {Pose, Receipt, SceneUpdate} from "/shared/types.js" */
/**
 * @typedef {{id: string, names: string[], pose: Pose, map?: string | null}} Place
 * @typedef {{label: string, action_id: string | null, phase: string, receipt: Receipt | null,
 *   earlier?: Receipt[], estimate_s?: number}} Step
 * @typedef {{ask?: {which_place?: {candidates: string[]}, did_you_mean?: object}}} Reading
 * @typedef {{id: string, at: string, body_id: string, source: string, text: string,
 *   lang: "zh" | "en", understood: {model: string | null, lesson?: number, reading: Reading},
 *   state: string, steps: Step[], reply: string}} Card
 * @typedef {{cards: Card[], next: string | null}} History
 * @typedef {({kind: "history"} & History) | ({kind: "card"} & Card) | SceneUpdate
 *   | {kind: "step", card_id: string, index: number, step: Step}
 *   | {kind: "link", up: boolean, console_url: string, console_network_url: string | null}
 *   | {kind: "places", places: Place[], problem: string | null}
 *   | {kind: "lost", error: unknown}} StreamEvent
 */

/** agentd sends something at least every 10 s. */
const SILENCE_MS = 25_000;

export const api = new Api(localStorage);
export const scene = new Scene(api);

const stream = new EventTarget();

/**
 * Every connection begins with `link`, each `body`, `places` and `history`.
 * @template {StreamEvent["kind"]} Kind
 * @param {Kind} kind
 * @param {(event: StreamEvent & {kind: Kind}) => void} listener
 */
export function on(kind, listener) {
  stream.addEventListener(kind, (event) => listener(/** @type {CustomEvent} */ (event).detail));
}

for (const kind of /** @type {const} */ (["body", "path", "scan"])) {
  on(kind, (update) => scene.update(update));
}

export function connect() {
  /** @param {StreamEvent} detail */
  const onLine = (detail) => stream.dispatchEvent(new CustomEvent(detail.kind, { detail }));
  api.follow("stream", {
    silenceMs: SILENCE_MS,
    onLine,
    onLost: (error) => onLine({ kind: "lost", error }),
  });
}

/**
 * Returns whether agentd took the message. If not, the user has been told why.
 * @param {string} text
 * @param {{body_id?: string, reply_to?: string}} [whom] Unless the user picked a body, chat finds out.
 */
export async function say(text, whom = { body_id: scene.pinned?.body_id }) {
  try {
    await api.post("chat", { text, ...whom });
    return true;
  } catch (error) {
    toast(t("The message was not confirmed. ", "消息未确认送达。") + causeOf(error), "bad");
    return false;
  }
}

// The operator's desk as rosclawd last showed it, and the orders that change it.

import { toast } from "/shared/frame.js";
import { t } from "/shared/language.js";
import { Scene } from "/shared/map/scene.js";
import { Api, causeOf, isUnauthorised } from "/shared/net.js";

/** @import {Body, Caller, Command, Problem} from "/shared/types.js" */
/**
 * @typedef {{min_x: number, min_y: number, max_x: number, max_y: number}} Area
 * @typedef {{grant_id: string, caller: Caller, bodies: string[], capabilities: string[],
 *   area: Area | null, count: number, expires_at: string}} Grant
 * @typedef {{action_id: string, body_id: string, capability_id: string, execution_mode: string,
 *   retry_of?: string}} Envelope
 * @typedef {{envelope: Envelope, envelope_hash: string, caller: Caller, commands: Command[],
 *   expires_at: string}} Pending
 * @typedef {{armed: boolean, refusing: Problem | null, unreviewed: string[], bodies: Body[]}} Status
 * @typedef {{status: Status, pending: Pending[], grants: Grant[]}} Desk
 * @typedef {Desk | "logged out" | "unreachable"} View
 */

const POLL_MS = 500;
const ANSWER_WITHIN_MS = 4000;

/** The token lasts as long as the tab. */
export const api = new Api(sessionStorage);
export const scene = new Scene(api);

/** @type {((view: View) => void)[]} */
const watchers = [];
let asked = 0;
let answered = 0;

/** @param {(view: View) => void} watcher */
export function watch(watcher) {
  watchers.push(watcher);
}

export async function refresh() {
  const turn = ++asked;
  const view = await look();
  // A slow answer must not bring back what a later one took away.
  if (turn < answered) return;
  answered = turn;
  for (const watcher of watchers) watcher(view);
}

/** @returns {Promise<View>} */
async function look() {
  if (!api.token) return "logged out";
  try {
    const signal = AbortSignal.timeout(ANSWER_WITHIN_MS);
    return await (await api.fetch("operator/desk", { signal })).json();
  } catch (error) {
    return isUnauthorised(error) ? "logged out" : "unreachable";
  }
}

export async function keepFresh() {
  for (;;) {
    await refresh();
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/**
 * Returns whether rosclawd carried it out. If not, the operator has been told why.
 * @param {{do: string} & Record<string, unknown>} content
 */
export async function order(content) {
  try {
    await api.post("operator/orders", content);
    return true;
  } catch (error) {
    toast(t("Not confirmed. ", "未确认。") + causeOf(error), "bad");
    return false;
  } finally {
    refresh();
  }
}

/** @type {(() => void) | null} */
let closeForm = null;

/**
 * Lends the map's taps and drags to one form, and closes the form that had them.
 * Returns how to close the new one.
 * @param {Partial<Pick<typeof scene.view, "onTap" | "onDrag">>} gestures
 * @param {() => void} onClose
 */
export function lendMap(gestures, onClose) {
  closeForm?.();
  const { view } = scene;
  const usual = { onTap: view.onTap, onDrag: view.onDrag };
  const close = () => {
    if (closeForm !== close) return;
    closeForm = null;
    onClose();
    Object.assign(view, usual).redraw();
  };
  closeForm = close;
  Object.assign(view, gestures);
  return close;
}

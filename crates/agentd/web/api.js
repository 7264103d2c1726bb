// agentd's HTTP API. The types are the parts of src/api.rs that the page reads.

/**
 * @typedef {{x: number, y: number, yaw: number}} Pose
 * @typedef {{position_error_m: number, yaw_error_rad: number}} Errors
 * @typedef {{id: string, names: string[], pose: Pose}} Place
 * @typedef {{digest: string, width: number, height: number, resolution_m: number, origin: Pose}} MapInfo
 * @typedef {{command: {target?: Pose} | null, tolerance: Partial<Errors>}} Action
 * @typedef {{body_id: string, mode: string, radius_m: number, map: MapInfo | null,
 *   condition: {pose: Pose | null}, not_ready: {message: string} | null, action: Action | null}} Body
 * @typedef {{action_id: string, final_state: string, evidence_level: string, evidence_domain: string,
 *   verification: (Errors & {tolerance: Partial<Errors>}) | null}} Receipt
 * @typedef {{label: string, phase: string, receipt: Receipt | null}} Step
 * @typedef {{id: string, text: string, lang: "zh" | "en", state: string, steps: Step[], reply: string}} Card
 * @typedef {{cards: Card[], next: string | null}} History
 * @typedef {({kind: "history"} & History) | ({kind: "card"} & Card) | ({kind: "body"} & Body)
 *   | {kind: "step", card_id: string, index: number, step: Step}
 *   | {kind: "link", up: boolean, console_url: string}
 *   | {kind: "places", places: Place[], problem: string | null}
 *   | {kind: "path" | "scan", body_id: string, points: [number, number][]}
 *   | {kind: "alive"}} Event
 */

const RETRY_MS = 1000;
/** The server sends something at least every 10 s. */
const SILENCE_MS = 25000;

export class Unauthorised extends Error {}

/** The link's token moves out of the address bar, where a screenshot or a bookmark would keep it. */
function token() {
  const fromLink = new URLSearchParams(location.hash.slice(1)).get("token");
  if (fromLink) {
    localStorage.setItem("token", fromLink);
    history.replaceState(null, "", location.pathname);
  }
  return localStorage.getItem("token") ?? "";
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function call(path, options) {
  const headers = { Authorization: `Bearer ${token()}` };
  const response = await fetch(`v1/${path}`, { ...options, headers });
  if (response.status === 401) throw new Unauthorised();
  if (!response.ok) throw new Error((await response.json()).message);
  return response;
}

/**
 * @param {string} text
 * @param {string} [replyTo] The card that a yes or no is meant for.
 */
export function chat(text, replyTo) {
  return call("chat", { method: "POST", body: JSON.stringify({ text, reply_to: replyTo }) });
}

/**
 * Follows the live stream for ever. Each connection starts with the whole present state.
 * @param {(event: Event) => void} onEvent
 * @param {(error: unknown) => void} onLost
 */
export async function follow(onEvent, onLost) {
  for (;;) {
    await readStream(onEvent).then(onLost, onLost);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** @param {(event: Event) => void} onEvent */
async function readStream(onEvent) {
  const connection = new AbortController();
  let silence = 0;
  try {
    const response = await call("stream", { signal: connection.signal });
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let unread = "";
    while (reader) {
      clearTimeout(silence);
      silence = setTimeout(() => connection.abort(), SILENCE_MS);
      const { value, done } = await reader.read();
      if (done) return;
      const lines = (unread + value).split("\n");
      unread = lines.pop() ?? "";
      for (const line of lines) onEvent(JSON.parse(line));
    }
  } finally {
    clearTimeout(silence);
    connection.abort();
  }
}

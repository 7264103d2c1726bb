// Requests to the daemon that served the page.

import { t } from "./language.js";

const RETRY_MS = 1000;
const ANSWER_WITHIN_MS = 15_000;

/** The daemon answered, and said no. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {import("./types.js").Problem} problem
   */
  constructor(status, { error_code, message }) {
    super(message);
    this.status = status;
    this.code = error_code;
  }
}

/** @param {unknown} error */
export function isUnauthorised(error) {
  return error instanceof Refusal && error.status === 401;
}

/** @param {unknown} error */
export function causeOf(error) {
  return error instanceof Refusal ? error.message : t("There is no connection.", "连接不上。");
}

export class Api {
  #storage;
  #clockAheadMs = 0;

  /**
   * A link's token moves out of the address bar, where a screenshot or a bookmark would keep it.
   * @param {Storage} storage
   */
  constructor(storage) {
    this.#storage = storage;
    const adopt = () => {
      const token = new URLSearchParams(location.hash.slice(1)).get("token");
      if (!token) return;
      this.token = token;
      history.replaceState(null, "", location.pathname);
    };
    addEventListener("hashchange", adopt);
    adopt();
  }

  get token() {
    return this.#storage.getItem("token") ?? "";
  }

  set token(token) {
    this.#storage.setItem("token", token);
  }

  /** The daemon's time, to the second. A phone's own clock may be far from it. */
  now() {
    return Date.now() + this.#clockAheadMs;
  }

  /**
   * @param {string} path Under `/v1/`.
   * @param {RequestInit} [options]
   */
  async fetch(path, options) {
    const response = await fetch(`/v1/${path}`, {
      signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
      ...options,
      headers: { Authorization: `Bearer ${encodeURIComponent(this.token)}` },
    });
    const ahead = Date.parse(response.headers.get("date") ?? "") - Date.now();
    this.#clockAheadMs = Math.abs(ahead) > 2000 ? ahead : 0;
    if (!response.ok) throw new Refusal(response.status, await response.json());
    return response;
  }

  /** @param {string} path */
  async get(path) {
    return (await this.fetch(path)).json();
  }

  /**
   * @param {string} path
   * @param {unknown} body
   */
  async post(path, body) {
    const response = await this.fetch(path, { method: "POST", body: JSON.stringify(body) });
    return response.status === 204 ? null : response.json();
  }

  /**
   * Follows a stream of JSON lines for ever. Each connection starts with the whole present state.
   * A hidden tab lets go of it: a browser opens only six connections to a host, and a stop needs one.
   * @template Line
   * @param {string} path
   * @param {{silenceMs: number, onLine: (line: Line) => void, onLost: (error: unknown) => void}} reader
   */
  async follow(path, { silenceMs, onLine, onLost }) {
    for (;;) {
      while (document.hidden) {
        await new Promise((resolve) =>
          document.addEventListener("visibilitychange", resolve, { once: true }),
        );
      }
      /** @param {unknown} error */
      const ended = (error) => document.hidden || onLost(error);
      if (this.token) await this.#read(path, silenceMs, onLine).then(ended, ended);
      else onLost(new Refusal(401, { error_code: "UNAUTHORIZED", message: "" }));
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  /**
   * @template Line
   * @param {string} path
   * @param {number} silenceMs
   * @param {(line: Line) => void} onLine
   */
  async #read(path, silenceMs, onLine) {
    const [connection, token] = [new AbortController(), this.token];
    const watchSilence = () => setTimeout(() => connection.abort(), silenceMs);
    let silence = watchSilence();
    const { signal } = connection;
    document.addEventListener("visibilitychange", () => connection.abort(), { signal });
    try {
      const response = await this.fetch(path, { signal });
      const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
      let unread = "";
      while (reader && token === this.token) {
        const { value, done } = await reader.read();
        if (done) return;
        clearTimeout(silence);
        silence = watchSilence();
        const lines = (unread + value).split("\n");
        unread = lines.pop() ?? "";
        for (const line of lines) onLine(JSON.parse(line));
      }
    } finally {
      clearTimeout(silence);
      connection.abort();
    }
  }
}

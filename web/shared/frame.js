// What surrounds either page: the header with the mode and the stop button, and passing notices.

import { button, el, fill, icon, iconButton, refill } from "./dom.js";
import { locale, switchLanguage, t } from "./language.js";
import { switchTheme } from "./theme.js";
import { MODE_ORDER, modeBadge, modeMeaning } from "./words.js";

const TOAST_MS = 7000;

const modes = el("div", { id: "modes" });
const toasts = el("div", { id: "toasts", role: "status" });
let toastTimer = 0;

/**
 * @param {{title: string, stop: {label: string, press: () => void}, tools: HTMLElement[]}} page
 * @param {HTMLElement[]} content
 */
export function mount({ title, stop, tools }, ...content) {
  document.documentElement.lang = locale;
  document.title = `rosclaw ${title}`.trim();
  // On the press, not the release: a finger that slips off still stops the robot.
  const stopButton = button("", (click) => click.detail || stop.press(), icon("stop"), stop.label);
  Object.assign(stopButton, { id: "stop", onpointerdown: stop.press });
  const language = button("icon language", switchLanguage, t("中文", "EN"));
  const theme = iconButton("theme", t("Light or dark", "浅色或深色"), switchTheme);
  const brand = el("h1", "", icon("logo"), el("b", "", "rosclaw"), title && el("span", "", title));
  const toolbar = el("div", "tools", ...tools, language, theme);
  fill(document.body, el("header", "", stopButton, brand, modes, toolbar), ...content, toasts);
}

/** @param {import("./types.js").Body[]} bodies The mode closest to hardware colours the page. */
export function showModes(bodies) {
  const inUse = MODE_ORDER.filter((mode) => bodies.some((body) => body.mode === mode)).reverse();
  refill(modes, inUse, () => {
    document.body.className = inUse.length ? `mode-${inUse[0]}` : "";
    return [...inUse.map(modeBadge), el("span", "meaning", modeMeaning(inUse[0]))];
  });
}

/**
 * @param {string} text
 * @param {"info" | "good" | "bad"} [tone]
 */
export function toast(text, tone = "info") {
  const dismiss = iconButton("close", t("Dismiss", "关闭"), () => fill(toasts));
  fill(toasts, el("p", `toast ${tone}`, el("span", "", text), dismiss));
  clearTimeout(toastTimer);
  if (tone !== "bad") toastTimer = setTimeout(() => fill(toasts), TOAST_MS);
}

/**
 * @param {"info" | "warn" | "bad"} tone
 * @param {string} text
 * @param {import("./dom.js").Child[]} more
 */
export function banner(tone, text, ...more) {
  return el("div", `banner ${tone}`, icon("warning"), el("p", "", text, " ", ...more));
}

/**
 * A dialog that leaves the stop button within reach, as a modal one would not.
 * @param {string} title
 * @param {import("./dom.js").Child[]} content
 */
export function sheet(title, ...content) {
  document.querySelector("dialog")?.close();
  const close = iconButton("close", t("Close", "关闭"), () => made.close());
  const heading = el("div", "spread", el("h2", "", title), close);
  const made = el("dialog", { ariaLabel: title }, heading, ...content);
  made.onclose = () => made.remove();
  made.onkeydown = (event) => void (event.key === "Escape" && made.close());
  document.body.appendChild(made).show();
  made.querySelector("input")?.focus();
  return made;
}

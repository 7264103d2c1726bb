// The panels beside the map, one at a time.

import { button, el } from "/shared/dom.js";

const list = el("div", { role: "tablist" });
export const tabBar = el("nav", "tabs", list);
export const pane = el("div", "pane", tabBar);
/** @type {Map<string, {tab: HTMLElement, panel: HTMLElement}>} */
const tabs = new Map();

/**
 * The panel gets the events "shown" and "hidden".
 * @param {string} id
 * @param {string} label
 * @param {HTMLElement} panel
 */
export function addTab(id, label, panel) {
  const tab = Object.assign(
    button("", () => showTab(id), label),
    { id: `tab-${id}`, role: "tab" },
  );
  tab.onkeydown = ({ key }) => {
    const next = { ArrowLeft: tab.previousSibling, ArrowRight: tab.nextSibling }[key];
    if (!(next instanceof HTMLElement)) return;
    next.focus();
    next.click();
  };
  Object.assign(panel, { id, role: "tabpanel", ariaLabel: label, hidden: true });
  tabs.set(id, { tab, panel });
  list.append(tab);
  pane.append(panel);
}

/** @param {string} wanted */
export function showTab(wanted) {
  for (const [id, { tab, panel }] of tabs) {
    const shown = id === wanted;
    Object.assign(tab, { ariaSelected: String(shown), tabIndex: shown ? 0 : -1 });
    if (panel.hidden !== shown) continue;
    panel.hidden = !shown;
    panel.dispatchEvent(new Event(shown ? "shown" : "hidden"));
  }
}

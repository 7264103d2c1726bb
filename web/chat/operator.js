// The way to the operator console, which this page can only link to.

import { el } from "/shared/dom.js";
import { t } from "/shared/language.js";
import { on } from "./api.js";

/** Refusals that only an operator can lift. */
export const NEEDS_OPERATOR = ["ESTOP_LATCHED", "NOT_ARMED", "NOT_LOCALISED", "REVIEW_REQUIRED"];

let url = "";
on("link", (link) => {
  // A phone cannot reach the robot computer's loopback.
  url = (location.protocol === "https:" ? link.console_network_url : link.console_url) ?? "";
});

export function consoleLink() {
  const label = t("Open the operator console", "打开操作员控制台");
  // Always the same tab, where the operator is already logged in.
  return (
    /^https?:/.test(url) &&
    el("a", { className: "console-link", href: url, target: "rosclaw-console" }, label)
  );
}

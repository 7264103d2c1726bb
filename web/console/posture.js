// Arming, a latched e-stop, and actions of unknown outcome that need a review.

import { button, el, refill } from "/shared/dom.js";
import { t } from "/shared/language.js";
import { commandText, timeText } from "/shared/words.js";
import { api, order, watch } from "./desk.js";
import { whenSteady } from "./steady.js";

/** @param {string} body_id */
function latch(body_id) {
  const clear = whenSteady(el("button", "clear", t("Clear the e-stop", "解除急停")), () =>
    order({ do: "clear_estop", body_id }),
  );
  return el(
    "div",
    "card alarm bad",
    el("h3", "", t(`Emergency stop: ${body_id}`, `急停中：${body_id}`)),
    el(
      "p",
      "",
      t(
        "Clear it once it is safe around the robot. Nothing resumes by itself.",
        "确认机器人周围安全后再解除。之前的动作不会自动继续。",
      ),
    ),
    clear,
  );
}

/** @param {string} actionId */
function unknownAction(actionId) {
  const item = el("li", "", el("code", "", actionId));
  api.get(`actions/${encodeURIComponent(actionId)}`).then(
    /** @param {import("/shared/types.js").Receipt} receipt */
    ({ body_id, command, finished_at, message }) => {
      const what = [timeText(finished_at), body_id, command && commandText(command)];
      item.prepend(el("p", "", what.filter(Boolean).join(" · ")), el("p", "faint", message));
    },
    () => {},
  );
  return item;
}

/** @param {string[]} action_ids */
function review(action_ids) {
  const done = whenSteady(
    el("button", "recover", t("I have checked the robot", "我已检查过机器人")),
    () => order({ do: "recover", action_ids }),
  );
  return el(
    "div",
    "card alarm warn",
    el("h3", "", t("Review needed", "需要复核")),
    el(
      "p",
      "",
      t(
        "Nobody saw how this ended. Go and look at the robot before you arm again.",
        "以下动作的结果未知。再次使能之前，请到现场查看机器人。",
      ),
    ),
    el("ul", "stack", ...action_ids.map(unknownAction)),
    done,
  );
}

/** @param {{armed: boolean, real: boolean}} state */
function arming({ armed, real }) {
  const change = armed
    ? button("danger disarm", () => order({ do: "disarm" }), t("Disarm", "解除使能"))
    : whenSteady(el("button", real ? "primary arm" : "arm", t("Arm", "使能")), () =>
        order({ do: "arm" }),
      );
  const meaning = armed
    ? t("Approved actions can move real robots.", "批准后的动作可以驱动真实机器人。")
    : t("No real robot can be moved.", "不能驱动任何真实机器人。");
  const name = armed ? t("Armed", "已使能") : t("Disarmed", "未使能");
  const state = el("h2", "row", el("i", armed ? "dot warn" : "dot"), name);
  return [el("div", "", state, el("p", "faint", meaning)), change];
}

export function posturePanel() {
  const arm = el("div", "card spread arming");
  const [latches, reviews] = [el("div", "stack"), el("div", "")];
  watch((view) => {
    if (typeof view !== "object") return;
    const { armed, bodies, unreviewed } = view.status;
    refill(arm, { armed, real: bodies.some((body) => body.mode === "REAL") }, arming);
    const latched = bodies.filter((body) => body.estop_latched).map((body) => body.body_id);
    refill(latches, latched, (ids) => ids.map(latch));
    refill(reviews, unreviewed, (ids) => [ids.length > 0 && review(ids)]);
  });
  return el("section", { id: "posture", className: "stack" }, latches, reviews, arm);
}

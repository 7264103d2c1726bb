// Standing approvals: the list, revoking, and granting one.

import { button, el, facts, field, form, icon, refill } from "/shared/dom.js";
import { toast } from "/shared/frame.js";
import { t } from "/shared/language.js";
import { causeOf } from "/shared/net.js";
import { callerText, pointText, timeText } from "/shared/words.js";
import { api, lendMap, order, scene, watch } from "./desk.js";

/** @import {Caller, Point} from "/shared/types.js" */
/** @import {Area, Grant} from "./desk.js" */

const HOUR_MS = 3_600_000;

/** @param {Area} area */
const corners = ({ min_x, min_y, max_x, max_y }) => [
  { x: min_x, y: min_y },
  { x: max_x, y: min_y },
  { x: max_x, y: max_y },
  { x: min_x, y: max_y },
];

/** @param {Area | null} area */
function areaText(area) {
  if (!area) return t("Anywhere", "不限");
  const [low, , high] = corners(area);
  return `${pointText(low)} – ${pointText(high)}`;
}

/** @type {(a: Point, b: Point) => Area} */
const spanning = (a, b) => ({
  min_x: Math.min(a.x, b.x),
  min_y: Math.min(a.y, b.y),
  max_x: Math.max(a.x, b.x),
  max_y: Math.max(a.y, b.y),
});

/** @param {Grant} grant */
function grantCard({ grant_id, caller, bodies, capabilities, area, count, expires_at }) {
  const revoke = button(
    "danger revoke",
    () => order({ do: "revoke", grant_id }),
    t("Revoke", "撤销"),
  );
  return el(
    "li",
    "card grant",
    el("div", "spread", el("h3", "", callerText(caller)), revoke),
    facts([
      [t("Robots", "机器人"), bodies.join(", ")],
      [t("May use", "可用能力"), capabilities.join(", ")],
      [t("Area", "范围"), areaText(area)],
      [t("Actions left", "剩余次数"), String(count)],
      [t("Expires", "过期时间"), timeText(expires_at)],
    ]),
  );
}

/**
 * @param {string} legend
 * @param {string[]} values The first starts ticked.
 */
function choices(legend, values) {
  const boxes = values.map((value, at) => el("input", { type: "checkbox", value, checked: !at }));
  const labels = boxes.map((box) => el("label", "row", box, box.value));
  return {
    element: el("fieldset", "", el("legend", "", legend), ...labels),
    ticked: () => boxes.filter((box) => box.checked).map((box) => box.value),
  };
}

/**
 * @param {{caller: Caller, capabilities: string[]}} suggested
 * @param {{area: Area | null}} draft
 * @param {() => void} onClose
 */
function grantForm({ caller, capabilities }, draft, onClose) {
  /** @type {(name: string, value: number, min: string, max?: string) => HTMLInputElement} */
  const number = (name, value, min, max = "") =>
    el("input", { name, type: "number", value: String(value), min, max, required: true });
  const name = el("input", { name: "caller", value: caller.name, required: true });
  const [uid, count] = [number("uid", caller.uid, "0"), number("count", 20, "1", "100000")];
  const hours = Object.assign(number("hours", 8, "0.1", "167"), { step: "any" });
  const bodies = choices(
    t("Robots", "机器人"),
    scene.bodies.map((body) => body.body_id),
  );
  const allowed = choices(t("May use", "可用能力"), capabilities);
  const area = el("output", "", areaText(null));
  /** @type {(from: Point, to: Point) => void} */
  const onDrag = (from, to) => {
    draft.area = spanning(from, to);
    area.value = areaText(draft.area);
    scene.view.redraw();
  };
  const close = lendMap({ onDrag }, onClose);
  const grant = async () => {
    const granted = await order({
      do: "grant",
      grant_id: `g-${crypto.randomUUID().slice(0, 8)}`,
      caller: { name: name.value, uid: uid.valueAsNumber },
      bodies: bodies.ticked(),
      capabilities: allowed.ticked(),
      area: draft.area,
      count: count.valueAsNumber,
      expires_at: Math.round(api.now() + hours.valueAsNumber * HOUR_MS),
    });
    if (granted) close();
  };
  return form(
    "card",
    grant,
    el(
      "div",
      "columns",
      field(t("Caller", "请求方"), name),
      field(t("Its user id", "它的用户 ID"), uid),
    ),
    bodies.element,
    allowed.element,
    field(t("Area: drag on the map to bound it", "范围：在地图上拖动来框定"), area),
    el("div", "columns", field(t("Actions", "次数"), count), field(t("Hours", "小时"), hours)),
    el(
      "div",
      "columns",
      button("", close, t("Cancel", "取消")),
      el("button", "primary", t("Grant", "授予")),
    ),
  );
}

/** Whoever asked last is the likeliest caller. */
async function suggest() {
  /** @type {[{capability_id: string}[], {caller: Caller}[], import("./desk.js").Desk]} */
  const [offered, receipts, desk] = await Promise.all([
    api.get("capabilities"),
    api.get("receipts?limit=1"),
    api.get("operator/desk"),
  ]);
  const ids = new Set(offered.map((offer) => offer.capability_id));
  const navigation = "nav2.navigate_to_pose";
  return {
    caller: (desk.pending[0] ?? receipts[0])?.caller ?? { name: "agentd", uid: Number.NaN },
    capabilities: ids.delete(navigation) ? [navigation, ...ids] : [...ids],
  };
}

export function grantsPanel() {
  /** @type {Grant[]} */
  let grants = [];
  /** @type {{area: Area | null}} */
  const draft = { area: null };
  const [list, editor] = [el("ul", "stack"), el("div", "")];
  const onClose = () => {
    [draft.area, add.disabled] = [null, false];
    editor.replaceChildren();
  };
  const open = async () => {
    try {
      editor.replaceChildren(grantForm(await suggest(), draft, onClose));
      add.disabled = true;
      editor.querySelector("input")?.focus();
    } catch (error) {
      toast(causeOf(error), "bad");
    }
  };
  const add = button("new-grant", open, icon("plus"), t("New", "新建"));
  const none = t(
    "None. Each action that needs approval waits for you.",
    "没有。需要批准的动作都会等你决定。",
  );
  watch((view) => {
    if (typeof view !== "object") return;
    grants = view.grants;
    refill(list, grants, () => (grants.length ? grants.map(grantCard) : [el("li", "faint", none)]));
  });
  scene.view.liveLayers.unshift((pen) => {
    const here = grants.filter((grant) => grant.bodies.some((id) => scene.shows(id)));
    const style = {
      fill: `${pen.colour.goal}14`,
      stroke: pen.colour.goal,
      width: 1.5,
      dash: [6, 5],
    };
    for (const { area } of [...here, draft]) if (area) pen.area([corners(area)], style);
  });
  const heading = el("div", "spread", el("h2", "", t("Standing approvals", "长期批准")), add);
  return el("section", { id: "grants", className: "stack" }, heading, editor, list);
}

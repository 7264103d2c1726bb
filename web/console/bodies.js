// Each body's state, and telling one where it stands.

import { button, el, facts, field, form, refill } from "/shared/dom.js";
import { toast } from "/shared/frame.js";
import { t } from "/shared/language.js";
import { drawRobot } from "/shared/map/marks.js";
import {
  activity,
  commandText,
  degrees,
  LASER_VERDICTS,
  metres,
  modeBadge,
  poseText,
} from "/shared/words.js";
import { lendMap, order, scene, watch } from "./desk.js";

/** @import {Body, Pose} from "/shared/types.js" */

/** @type {{body_id: string, pose: () => Pose} | null} */
let placing = null;

/** @param {string} body_id */
function place(body_id) {
  scene.choose(body_id);
  const { view } = scene;
  const [x, y, heading] = ["x", "y", "heading"].map((name) =>
    el("input", {
      name,
      type: "number",
      step: "any",
      required: true,
      oninput: () => view.redraw(),
    }),
  );
  const pose = () => ({
    x: x.valueAsNumber,
    y: y.valueAsNumber,
    yaw: (heading.valueAsNumber * Math.PI) / 180,
  });
  /** @param {Pose} to */
  const show = (to) => {
    [x.value, y.value] = [to.x.toFixed(2), to.y.toFixed(2)];
    heading.value = ((to.yaw * 180) / Math.PI).toFixed(0);
    view.redraw();
  };
  const close = lendMap(
    {
      onTap: (at) => show({ ...at, yaw: pose().yaw || 0 }),
      onDrag: (from, to) => show({ ...from, yaw: Math.atan2(to.y - from.y, to.x - from.x) }),
    },
    () => {
      placing = null;
      prompt.remove();
    },
  );
  const send = async () => {
    if (!(await order({ do: "set_pose", body_id, pose: pose() }))) return;
    toast(
      t(
        "Sent. If the pose is right, the red scan lies on the walls.",
        "已发出。位姿正确时，红色的激光点会落在墙上。",
      ),
    );
    close();
  };
  const prompt = form(
    "stack placing",
    send,
    el("h3", "", t(`Where does ${body_id} stand?`, `${body_id} 现在在哪里？`)),
    el(
      "p",
      "faint",
      t(
        "Press there on the map, and drag the way it faces. The robot does not move, and its approvals end.",
        "在地图上按住它的位置，再拖向它的朝向。机器人不会移动，已有的批准会失效。",
      ),
    ),
    el(
      "div",
      "columns",
      field("x (m)", x),
      field("y (m)", y),
      field(t("Facing (°)", "朝向 (°)"), heading),
    ),
    el(
      "div",
      "columns",
      button("", close, t("Cancel", "取消")),
      el("button", "primary", t("Set the pose", "设定位姿")),
    ),
  );
  placing = { body_id, pose };
  document.getElementById(`body-${body_id}`)?.append(prompt);
  prompt.scrollIntoView({ block: "nearest" });
  x.focus();
}

/** @param {Body} body */
function rows({ condition: { pose, uncertainty, laser }, action, not_ready }) {
  return /** @type {[string, string][]} */ ([
    [t("Position", "位置"), pose && poseText(pose)],
    [
      t("Uncertainty", "定位误差"),
      uncertainty && `±${metres(uncertainty.xy_m)}, ±${degrees(uncertainty.yaw_rad)}`,
    ],
    [t("Laser", "激光"), laser && LASER_VERDICTS[laser.verdict]],
    [t("Action", "动作"), action?.command && commandText(action.command)],
    [t("Not ready", "未就绪"), not_ready?.message],
  ]);
}

/** @param {Body} [body] Where the laser has found a robot that is lost. */
function foundPose(body) {
  const laser = body?.condition.laser;
  return laser?.verdict === "contradicted" ? laser.pose : null;
}

/** @param {string} bodyId */
function bodyCard(bodyId) {
  const [heading, state] = [el("div", "row"), el("div", "")];
  const setPose = button(
    "set-pose",
    () => place(bodyId),
    t("Set its position on the map", "在地图上设定它的位置"),
  );
  /** @type {Pose | null} */
  let offered = null;
  const accept = button(
    "primary accept-pose",
    async () => {
      if (offered && (await order({ do: "accept_pose", body_id: bodyId, pose: offered })))
        toast(t("Sent. The approvals stay in force.", "已发出，已有的批准仍然有效。"));
    },
    t("Accept the laser's position", "采用激光找到的位置"),
  );
  return {
    element: el("li", { id: `body-${bodyId}`, className: "card" }, heading, state, accept, setPose),
    /** @param {Body} body */
    show(body) {
      refill(heading, { mode: body.mode, ...activity(body) }, ({ mode, text, tone }) => [
        el("h3", "", bodyId),
        modeBadge(mode),
        el("span", `badge ${tone}`, text),
      ]);
      refill(state, rows(body), (shown) => [facts(shown)]);
      offered = foundPose(body);
      accept.hidden = !offered;
      setPose.hidden = !body.map || placing?.body_id === bodyId;
    },
  };
}

export function bodiesPanel() {
  /** @type {Map<string, ReturnType<typeof bodyCard>>} */
  const cards = new Map();
  const list = el("ul", "stack");
  watch((view) => {
    if (typeof view !== "object") return;
    for (const body of view.status.bodies) {
      const card = cards.get(body.body_id) ?? bodyCard(body.body_id);
      if (!cards.has(body.body_id)) list.append(card.element);
      cards.set(body.body_id, card);
      card.show(body);
    }
  });
  scene.view.liveLayers.push((pen) => {
    for (const body of scene.bodies.filter(({ body_id }) => scene.shows(body_id))) {
      const found = foundPose(body);
      if (!found) continue;
      const radius = drawRobot(pen, found, body.radius_m, pen.colour.goal);
      pen.label(found, t("By the laser", "激光找到的位置"), -radius - 12, pen.colour.goal);
    }
    if (!placing || !scene.shows(placing.body_id)) return;
    const radiusM = scene.body(placing.body_id)?.radius_m ?? 0;
    drawRobot(pen, placing.pose(), radiusM, pen.colour.pending);
  });
  return el(
    "section",
    { id: "bodies", className: "stack" },
    el("h2", "", t("Robots", "机器人")),
    list,
  );
}

// The operator console: joins the desk, its panels and the map.

import { el, refill } from "/shared/dom.js";
import { banner, mount, showModes, toast } from "/shared/frame.js";
import { t } from "/shared/language.js";
import { causeOf } from "/shared/net.js";
import { pairButton } from "/shared/pairing.js";
import { approvalsPanel } from "./approvals.js";
import { bodiesPanel } from "./bodies.js";
import { api, keepFresh, refresh, scene, watch } from "./desk.js";
import { grantsPanel } from "./grants.js";
import { logInPanel, logOutButton } from "./login.js";
import { posturePanel } from "./posture.js";

/** rosclawd says nothing while nothing changes, so a quiet stream is only opened anew. */
const SILENCE_MS = 60_000;

async function emergencyStop() {
  try {
    const { unreachable } = await api.post("estop", {});
    if (unreachable.length) {
      const why = t("The stop has not reached", "停止指令还没有送达");
      const remedy = t(". Use the robot's own stop button.", "。请按机器人上的急停按钮。");
      toast(`${why} ${unreachable.join(", ")}${remedy}`, "bad");
    } else {
      toast(
        t(
          "Emergency stop sent. It holds until an operator clears it.",
          "急停已发出，将保持到操作员解除为止。",
        ),
      );
    }
  } catch (error) {
    const remedy = t(
      "The stop was NOT confirmed. Use the robot's own stop button. ",
      "急停未确认！请按机器人上的急停按钮。",
    );
    toast(remedy + causeOf(error), "bad");
  }
  refresh();
}

const notices = el("div", { id: "notices", role: "alert" });
const panels = el("div", "panels", posturePanel(), approvalsPanel(), grantsPanel(), bodiesPanel());
const workspace = el("main", { hidden: true }, panels, scene.view.element);
const tools = el(
  "div",
  { className: "tools", hidden: true },
  logOutButton(),
  pairButton(api, "daemon"),
);
const stop = { label: t("E-STOP", "急停"), press: emergencyStop };
const title = t("Operator console", "操作员控制台");
mount({ title, stop, tools: [tools] }, notices, logInPanel(), workspace);

watch((view) => {
  const desk = typeof view === "object" ? view : null;
  if (view !== "unreachable") workspace.hidden = tools.hidden = !desk;
  panels.classList.toggle("stale", !desk);
  scene.setLive(desk !== null);
  if (desk) {
    showModes(desk.status.bodies);
    for (const body of desk.status.bodies) {
      if (!scene.body(body.body_id)) scene.update({ kind: "body", ...body });
    }
  }
  const waiting = desk?.pending.length ? `(${desk.pending.length}) ` : "";
  document.title = `${waiting}rosclaw ${title}`;
  const lost = t("rosclawd is not answering. Trying again…", "rosclawd 没有响应，正在重试……");
  const problem = view === "unreachable" ? lost : desk?.status.refusing?.message;
  refill(notices, problem ?? "", (text) => [text && banner("bad", text)]);
});

keepFresh();
api.follow("updates?scene=true", {
  silenceMs: SILENCE_MS,
  /** @param {import("/shared/types.js").SceneUpdate} update */
  onLine: (update) => ["body", "path", "scan"].includes(update.kind) && scene.update(update),
  onLost: () => {},
});

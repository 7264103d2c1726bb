// One receipt: its timeline in the panel, and its recorded track and scans on the map.

import { button, disclosure, el, facts, fill, icon, json } from "/shared/dom.js";
import { banner, toast } from "/shared/frame.js";
import { t } from "/shared/language.js";
import { drawGoal, drawRobot, endOf } from "/shared/map/marks.js";
import { causeOf } from "/shared/net.js";
import { timeText } from "/shared/words.js";
import { api, scene } from "../api.js";
import { closePrompt } from "../places/prompt.js";
import { titleOf } from "../places/store.js";
import { domainText, gauges, verdict, witness } from "../receipt.js";
import { showTab } from "../tabs.js";
import { timeline } from "./timeline.js";

/** @import {Pose, Receipt} from "/shared/types.js" */
/**
 * @typedef {{receipt: Receipt, events: import("./timeline.js").Row[], track: Pose[],
 *   echoes: [x: number, y: number][], track_problem: string | null}} Story
 */

export const storyView = el("div", { className: "scroll story stack", hidden: true });
let asked = 0;

export function closeStory() {
  asked++;
  if (storyView.hidden) return;
  storyView.hidden = true;
  scene.showRecording(null);
  scene.view.frame();
}

/** @param {string} actionId */
export async function openStory(actionId) {
  const turn = ++asked;
  try {
    /** @type {Story} */
    const story = await api.get(`audit/story?${new URLSearchParams({ action_id: actionId })}`);
    const { trace_id } = story.receipt;
    /** @type {import("../api.js").Card | null} */
    const card =
      trace_id && (await api.get(`cards/${encodeURIComponent(trace_id)}`).catch(() => null));
    if (turn !== asked) return;
    // Any caller can name any trace, so the card must know this action too.
    const actions = card?.steps.flatMap((step) => [step, ...(step.earlier ?? [])]) ?? [];
    tell(story, actions.some((action) => action.action_id === actionId) ? card : null);
    draw(story);
  } catch (error) {
    toast(causeOf(error), "bad");
  }
}

/**
 * @param {Story} story
 * @param {import("../api.js").Card | null} card
 */
function tell({ receipt, events, track_problem }, card) {
  const { body_id, release } = receipt;
  const changed = release && release.body_snapshot_hash !== scene.body(body_id)?.snapshot_hash;
  const back = button("link back", closeStory, icon("back"), t("All receipts", "全部回执"));
  fill(
    storyView,
    back,
    el("div", "spread", el("h2", "", titleOf(receipt)), verdict(receipt)),
    gauges(receipt),
    witness(receipt),
    track_problem &&
      banner("warn", t("The track cannot be shown: ", "无法显示轨迹：") + track_problem),
    changed &&
      banner(
        "info",
        t(
          "The map or the robot's settings have changed since. The map shown is today's.",
          "此后地图或机器人设置有过变化，这里显示的是现在的地图。",
        ),
      ),
    timeline(events, card),
    facts([
      [t("Evidence", "证据"), `${domainText(receipt)} (${receipt.evidence_level})`],
      [t("Robot", "机器人"), body_id],
      [t("Code", "错误码"), receipt.error_code],
      [t("No closer", "未能更近"), receipt.last_stretch?.cut_short?.message],
      [t("Action", "动作编号"), el("code", "", receipt.action_id)],
    ]),
    disclosure(t("The whole receipt", "完整回执"), () => json(receipt)),
  );
  showTab("audit");
  storyView.hidden = false;
  back.focus();
}

/** @param {Story} story */
function draw({ receipt, track, echoes }) {
  const { body_id, command, verification: seen, final_state, finished_at } = receipt;
  const start = seen?.start_pose ?? track[0] ?? null;
  const [goal, believed] = [command && endOf(command, start), seen?.pose ?? receipt.evidence?.pose];
  const [rest, isLost] = [seen?.laser?.pose ?? believed, seen?.laser?.verdict === "contradicted"];
  const dots = echoes.map(([x, y]) => ({ x, y }));
  const body = scene.body(body_id);
  closePrompt();
  // An arm's episode has no track to draw.
  if (body?.worker) return scene.showRecording(null);
  if (body && !scene.shows(body_id)) scene.choose(body_id);
  scene.showRecording({
    caption: t(
      `Recording from ${timeText(finished_at)}, not live`,
      `${timeText(finished_at)} 的记录，不是实时画面`,
    ),
    draw(pen) {
      const { robot, floor, goal: good, danger, wall, scan } = pen.colour;
      pen.discs(dots, 1.6, { fill: scan });
      pen.line(track, { stroke: robot, width: 3 });
      if (start) pen.discs([start], 6, { fill: floor, stroke: robot, width: 3 });
      if (goal)
        drawGoal(
          pen,
          goal,
          seen?.tolerance.position_error_m ?? 0,
          final_state === "COMPLETED" ? good : final_state === "CHECKED" ? wall : danger,
        );
      if (rest) drawRobot(pen, rest, 0, robot);
      if (isLost && believed) {
        drawRobot(pen, believed, 0, danger);
        pen.label(believed, t("Its own belief", "它自以为的位置"), 24, danger);
      }
      if (start) pen.label(start, t("Start", "出发"), -20, robot);
    },
  });
  const sparse = track.filter((_, at) => at % 10 === 0);
  scene.view.frame(
    [...sparse, start, goal, rest].filter((pose) => pose !== null && pose !== undefined),
  );
}

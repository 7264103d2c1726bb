// The chat page: joins the stream, the panels and the map.

import { el } from "/shared/dom.js";
import { mount, showModes, toast } from "/shared/frame.js";
import { t } from "/shared/language.js";
import { causeOf } from "/shared/net.js";
import { pairButton } from "/shared/pairing.js";
import { api, connect, on, scene } from "./api.js";
import { auditPanel } from "./audit/list.js";
import { chatPanel } from "./chat/panel.js";
import { speechButton } from "./chat/speech.js";
import { dropRecording } from "./chat/voice.js";
import { learningPanel } from "./learning/panel.js";
import { notices } from "./notices.js";
import { placesPanel } from "./places/panel.js";
import { closePrompt } from "./places/prompt.js";
import { addTab, pane, showTab, tabBar } from "./tabs.js";

/** It names no body, so it stops them all. */
async function stop() {
  const sent = api.post("chat", { text: t("Stop", "停止") });
  dropRecording();
  closePrompt();
  showTab("chat");
  try {
    await sent;
  } catch (error) {
    const remedy = t(
      "The stop was NOT confirmed. Use the robot's own stop button. ",
      "停止未确认！请按机器人上的急停按钮。",
    );
    toast(remedy + causeOf(error), "bad");
  }
}

addTab("chat", t("Chat", "对话"), chatPanel());
addTab("places", t("Places", "地点"), placesPanel());
addTab("audit", t("Audit", "审计"), auditPanel());
addTab("learning", t("Learning", "学习"), learningPanel());
tabBar.append(speechButton(), pairButton(api, "agent"));
const page = { title: "", stop: { label: t("Stop", "停止"), press: stop }, tools: [] };
mount(page, notices(), el("main", "", pane, scene.view.element));
showTab("chat");
on("body", () => showModes(scene.bodies));
connect();

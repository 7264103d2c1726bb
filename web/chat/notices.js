// What stands between the user and a command, in a line under the header.

import { el, refill } from "/shared/dom.js";
import { banner, toast } from "/shared/frame.js";
import { t } from "/shared/language.js";
import { isUnauthorised } from "/shared/net.js";
import { activity, bodyName } from "/shared/words.js";
import { on, scene } from "./api.js";
import { consoleLink, NEEDS_OPERATOR } from "./operator.js";

const NO_TOKEN = t(
  "This browser is not paired. Open the link that `rosclaw up` printed, or scan the pairing code.",
  "此浏览器尚未配对。请打开 `rosclaw up` 给出的链接，或扫描配对二维码。",
);
const LOST = t(
  "The connection is lost, so what you see may be out of date. Reconnecting…",
  "连接已断开，页面内容可能不是最新的。正在重连……",
);
const NO_DAEMON = t(
  "rosclawd is not answering, so no command can run.",
  "rosclawd 没有响应，暂时无法执行指令。",
);

export function notices() {
  const element = el("div", { id: "notices", role: "alert" });
  let [outage, placesProblem] = ["", ""];
  const show = () => {
    const body = scene.chosen;
    const problem = body?.not_ready;
    const obstacle = body &&
      problem && {
        text: `${bodyName(body)}${t(": ", "：")}${activity({ ...body, action: null }).text}${t(". ", "。")}`,
        // The daemon's own sentence is English.
        detail: NEEDS_OPERATOR.includes(problem.error_code) ? null : problem.message,
        latched: body.estop_latched,
      };
    scene.setLive(!outage);
    refill(element, { outage, obstacle, placesProblem }, () => {
      if (outage) return [banner("bad", outage)];
      const remedy = obstacle?.detail ?? t("An operator can change that.", "需要操作员处理。");
      return [
        obstacle &&
          banner(
            obstacle.latched ? "bad" : "warn",
            obstacle.text + remedy,
            !obstacle.detail && consoleLink(),
          ),
        placesProblem &&
          banner("warn", t("The places file has an error: ", "地点文件有错误：") + placesProblem),
      ];
    });
  };
  on("lost", ({ error }) => {
    outage = isUnauthorised(error) ? NO_TOKEN : LOST;
    show();
  });
  on("link", ({ up }) => {
    if (outage && up)
      toast(t("Connected again. Everything is up to date.", "已重新连接，内容已是最新。"), "good");
    outage = up ? "" : NO_DAEMON;
    show();
  });
  on("places", ({ problem }) => {
    placesProblem = problem ?? "";
    show();
  });
  on("body", show);
  scene.addEventListener("choose", show);
  return element;
}

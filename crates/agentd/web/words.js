// The page's own words. Replies and step labels come from agentd, in the language of each message.

const en = {
  stop: "Stop",
  send: "Send",
  yes: "Yes",
  no: "No",
  prompt: "Tell the robot where to go",
  map: "Map with the robot's position",
  older: "Earlier messages",
  receipt: "Receipt",
  position: "Position error",
  heading: "Heading error",
  allowed: "allowed",
  console: "Open the operator console",
  goTo: "go to ",
  whereAreYou: "where are you?",
  lost: "No connection to agentd. Trying again…",
  noDaemon: "rosclawd is not answering.",
  noToken: "Open the link that `rosclaw up` printed: it carries the token.",
  notSent: "Not sent: ",
  /** @type {Record<string, string>} */
  phases: {
    planned: "planned",
    submitted: "submitted",
    awaiting_approval: "waiting for approval",
    accepted: "accepted",
    running: "under way",
    stopping: "stopping",
    ended: "done",
    not_done: "not done",
    unknown: "outcome unknown",
  },
};

/** @type {typeof en} */
const zh = {
  stop: "停止",
  send: "发送",
  yes: "是",
  no: "不",
  prompt: "告诉机器人去哪里",
  map: "地图和机器人的位置",
  older: "更早的消息",
  receipt: "回执",
  position: "位置误差",
  heading: "朝向误差",
  allowed: "容差",
  console: "打开操作员控制台",
  goTo: "去",
  whereAreYou: "你在哪？",
  lost: "连不上 agentd，正在重试……",
  noDaemon: "rosclawd 没有响应。",
  noToken: "请打开 `rosclaw up` 打印的链接，里面带有令牌。",
  notSent: "没有发出：",
  phases: {
    planned: "待执行",
    submitted: "已提交",
    awaiting_approval: "等待批准",
    accepted: "已受理",
    running: "执行中",
    stopping: "正在停止",
    ended: "已完成",
    not_done: "未执行",
    unknown: "结果未知",
  },
};

export const wordsIn = { en, zh };
export const lang = navigator.language.startsWith("zh") ? "zh" : "en";
export const words = wordsIn[lang];

/** @param {import("./api.js").Place} place */
export function nameOf(place) {
  const fits = (/** @type {string} */ name) => /\p{Script=Han}/u.test(name) === (lang === "zh");
  return place.names.find(fits) ?? place.names[0];
}

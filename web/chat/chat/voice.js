// Hold to talk. agentd has the recording transcribed, and takes the words as a typed message.

import { el, icon, iconButton } from "/shared/dom.js";
import { sheet, toast } from "/shared/frame.js";
import { lang, t } from "/shared/language.js";
import { causeOf } from "/shared/net.js";
import { api, on, scene } from "../api.js";
import { toWav } from "./wav.js";

const LONGEST_MS = 30_000;
const SETTINGS = `[agent.voice]
url = "http://127.0.0.1:8178/v1"
model = "whisper-1"`;

/** @type {AbortController | null} The recording that is being made or transcribed. */
let current = null;

/** What was said before a stop must not start anything after it. */
export function dropRecording() {
  current?.abort();
}

function explainSetUp() {
  sheet(
    t("Voice is not set up", "语音还没有设置"),
    el(
      "p",
      "",
      t(
        "Run a transcription server with OpenAI's API, such as whisper.cpp. Then add this to rosclaw.toml, and restart:",
        "先运行一个兼容 OpenAI 接口的语音转写服务（例如 whisper.cpp），再把下面几行加入 rosclaw.toml 并重启：",
      ),
    ),
    el("pre", "", SETTINGS),
    el("p", "faint", t("docs/page.md has the commands.", "具体命令见 docs/page.md。")),
  );
}

/**
 * @param {AbortSignal} ended
 * @param {() => void} onListening
 * @returns {Promise<Blob>}
 */
async function record(ended, onListening) {
  const microphone = await navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1 } });
  try {
    if (ended.aborted) return new Blob();
    const recorder = new MediaRecorder(microphone);
    ended.onabort = () => recorder.stop();
    recorder.onstart = onListening;
    recorder.start();
    return await new Promise((resolve) => {
      recorder.ondataavailable = ({ data }) => resolve(data);
    });
  } finally {
    for (const track of microphone.getTracks()) track.stop();
  }
}

/**
 * @param {Blob} wav
 * @param {AbortSignal} signal
 * @param {(text: string) => void} handBack
 */
async function send(wav, signal, handBack) {
  const bodyId = scene.pinned?.body_id;
  const query = new URLSearchParams({ lang, ...(bodyId && { body_id: bodyId }) });
  const response = await api.fetch(`voice?${query}`, { method: "POST", body: wav, signal });
  /** @type {{heard: string, card_id: string | null}} */
  const { heard, card_id } = await response.json();
  if (!heard) return toast(t("No words were heard.", "没有听清。"));
  if (card_id) return;
  handBack(heard);
  toast(
    t(
      "A stop or a newer command came first, so this was not sent.",
      "期间有停止或更新的指令，所以这句话没有发出。",
    ),
  );
}

/** @param {(text: string) => void} handBack Gets words that were heard, and not acted on. */
export function voiceButton(handBack) {
  let available = false;
  let held = new AbortController();
  const state = el("p", { className: "voice-state", role: "status" });
  /** @param {string} [text] */
  const show = (text) => state.replaceChildren(...(text ? [icon("microphone"), text] : []));

  async function talk() {
    if (!available || current) return;
    [current, held] = [new AbortController(), new AbortController()];
    const { signal } = current;
    const tooLong = AbortSignal.timeout(LONGEST_MS);
    try {
      const listening = () => show(t("Listening… let go to send", "正在听……松开发送"));
      const wav = await toWav(
        await record(AbortSignal.any([held.signal, signal, tooLong]), listening),
      );
      signal.throwIfAborted();
      // A sentence that was cut short could mean something else.
      if (tooLong.aborted)
        toast(t("That was over 30 seconds, so it was not sent.", "录音超过 30 秒，没有发出。"));
      else if (!wav)
        toast(
          t(
            "Nothing was heard. Hold the button while you speak.",
            "没有听到声音。请按住按钮说话。",
          ),
        );
      else {
        show(t("Working out what you said…", "正在识别……"));
        await send(wav, signal, handBack);
      }
    } catch (error) {
      const denied = t(
        "The microphone cannot be used. Allow it for this page in the browser.",
        "无法使用麦克风。请在浏览器中允许本页面使用它。",
      );
      if (!signal.aborted) toast(error instanceof DOMException ? denied : causeOf(error), "bad");
    }
    current = null;
    show();
  }

  const made = iconButton(
    "microphone",
    t("Hold to talk", "按住说话"),
    () => available || explainSetUp(),
  );
  made.onpointerdown = (event) => {
    made.setPointerCapture(event.pointerId);
    talk();
  };
  made.onkeydown = ({ key, repeat }) => void ([" ", "Enter"].includes(key) && !repeat && talk());
  made.onpointerup = made.onkeyup = () => held.abort();
  made.onpointercancel = made.onblur = () => void (held.signal.aborted || dropRecording());
  made.oncontextmenu = (event) => event.preventDefault();
  on("link", async () => {
    available = Boolean((await api.get("status").catch(() => null))?.voice);
    made.classList.toggle("available", available);
  });
  return el("div", "", made, state);
}

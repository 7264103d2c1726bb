// Reads replies aloud, if the user asks for that.

import { iconButton } from "/shared/dom.js";
import { toast } from "/shared/frame.js";
import { lang, t } from "/shared/language.js";
import { on } from "../api.js";

/**
 * Only a voice on this device: the others would send the reply to their maker.
 * @param {string} language
 */
function voiceFor(language) {
  const voices = globalThis.speechSynthesis?.getVoices() ?? [];
  return voices.find((voice) => voice.localService && voice.lang.startsWith(language));
}

export function speechButton() {
  const wanted = () => localStorage.getItem("speak") === "true";
  const made = iconButton("speaker", t("Read replies aloud", "朗读回复"), () => {
    if (!wanted() && !voiceFor(lang)) {
      return toast(
        t("This device has no voice for English installed.", "此设备没有安装中文语音。"),
      );
    }
    localStorage.setItem("speak", String(!wanted()));
    made.ariaPressed = String(wanted());
    speechSynthesis.cancel();
  });
  made.ariaPressed = String(wanted());
  // Browsers load their voices only once they are asked for them.
  voiceFor(lang);
  on("card", ({ state, reply, lang: language }) => {
    const voice = wanted() && state !== "pending" && voiceFor(language);
    if (!voice) return;
    speechSynthesis.cancel();
    speechSynthesis.speak(
      Object.assign(new SpeechSynthesisUtterance(reply), { voice, lang: voice.lang }),
    );
  });
  return made;
}

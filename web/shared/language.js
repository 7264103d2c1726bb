// The page's language. Each text stands where it is used, in both.

/** @typedef {"zh" | "en"} Lang */

const chosen = localStorage.getItem("language") ?? navigator.language;
/** @type {Lang} */
export const lang = chosen.startsWith("zh") ? "zh" : "en";
export const locale = lang === "zh" ? "zh-CN" : "en";

/**
 * @param {string} en
 * @param {string} zh
 */
export function t(en, zh) {
  return lang === "zh" ? zh : en;
}

export function switchLanguage() {
  localStorage.setItem("language", t("zh", "en"));
  location.reload();
}

/** @param {string[]} names Returns the first that is in the language, or else the first. */
export function nameAmong(names, language = lang) {
  return names.find((name) => /\p{Script=Han}/u.test(name) === (language === "zh")) ?? names[0];
}

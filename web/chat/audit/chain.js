// The ledger as a whole: whether it verifies, and taking it away.

import { button, el, fill, icon } from "/shared/dom.js";
import { sheet, toast } from "/shared/frame.js";
import { locale, t } from "/shared/language.js";
import { causeOf } from "/shared/net.js";
import { timeText } from "/shared/words.js";
import { api } from "../api.js";

/** Verifying reads every row, so it is not done each time the view opens. */
const FRESH_MS = 60_000;

export function chainStatus() {
  const element = el("div", { id: "chain", role: "status" });
  let checkedAt = Number.NEGATIVE_INFINITY;
  /** @type {(tone: string, title: string, detail: string) => void} */
  const show = (tone, title, detail) => {
    const again = tone !== "busy" && button("link", check, t("Check again", "重新校验"));
    const text = el("div", "", el("b", "", title), el("p", "faint", detail, " ", again));
    element.className = tone;
    fill(element, icon(tone === "good" || tone === "busy" ? "check" : "warning"), text);
  };
  async function check() {
    checkedAt = performance.now();
    show("busy", t("Checking the record…", "正在校验记录……"), "\u00a0");
    try {
      /** @type {{length: number | null, problem: string | null}} */
      const { length, problem } = await (await api.fetch("audit/verify", { signal: null })).json();
      const [rows, when] = [
        length?.toLocaleString(locale),
        timeText(new Date(api.now()).toISOString()),
      ];
      if (problem) show("bad", t("The record does NOT verify", "记录未通过校验"), problem);
      else
        show(
          "good",
          t("The record is intact", "记录完好"),
          t(`${rows} entries at ${when}.`, `${when} 校验了 ${rows} 条。`),
        );
    } catch (error) {
      show("warn", t("The record was not checked", "记录没有得到校验"), causeOf(error));
    }
  }
  return { element, checkIfOld: () => performance.now() - checkedAt > FRESH_MS && check() };
}

/**
 * @param {URLSearchParams} query
 * @param {string} name
 */
async function download(query, name) {
  try {
    const file = await (await api.fetch(`audit/export?${query}`, { signal: null })).blob();
    const href = URL.createObjectURL(file);
    el("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    toast(t("Nothing was exported. ", "没有导出。") + causeOf(error), "bad");
  }
}

/** @param {() => URLSearchParams} filter */
export function exportButton(filter) {
  const formats = [
    [
      "csv",
      "receipts.csv",
      t("Spreadsheet", "表格"),
      t("The receipts that match the filters, one a row.", "符合筛选条件的回执，每行一张。"),
    ],
    [
      "jsonl",
      "events.jsonl",
      "JSON Lines",
      t("Every event of the actions that match.", "符合条件的动作的全部事件。"),
    ],
    [
      "bundle",
      "bundle.jsonl",
      t("Signed bundle", "签名包"),
      t(
        "The whole record. Anyone with the public key can verify it.",
        "完整记录。有公钥的人都能校验。",
      ),
    ],
  ];
  const open = () => {
    const entries = formats.map(([format, file, title, detail]) => {
      const take = () => {
        const query = format === "bundle" ? new URLSearchParams() : filter();
        query.set("format", format);
        dialog.close();
        download(query, `rosclaw-${file}`);
      };
      return el(
        "li",
        "",
        button(
          `entry ${format}`,
          take,
          el("span", "grow", el("b", "", title), el("span", "faint", detail)),
        ),
      );
    });
    const dialog = sheet(t("Export", "导出"), el("ul", "entries", ...entries));
  };
  return button("export", open, t("Export", "导出"));
}

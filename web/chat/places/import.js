// Bringing places from a file. Nothing is saved until the preview is accepted.

import { button, el, field, fill, select } from "/shared/dom.js";
import { sheet, toast } from "/shared/frame.js";
import { t } from "/shared/language.js";
import { causeOf } from "/shared/net.js";
import { poseText } from "/shared/words.js";
import { api } from "../api.js";
import { bodyQuery } from "./store.js";

/**
 * @typedef {{at: string, names: string[], pose: import("/shared/types.js").Pose | null,
 *   outcome: string, note: string | null}} Row
 * @typedef {{notes: string[], rows: Row[], applied: boolean}} Preview
 */

const MAX_ROWS_SHOWN = 100;
/** @type {Record<string, [name: string, tone: string]>} In the order in which they are listed. */
const OUTCOMES = {
  refused: [t("Refused", "被拒绝"), "bad"],
  moved: [t("Moved", "移动"), "warn"],
  new: [t("New", "新增"), "good"],
  aliased: [t("New names", "新别名"), "good"],
  unchanged: [t("Unchanged", "不变"), ""],
};

/** @param {Row} row */
function rowItem({ at, names, pose, outcome, note }) {
  const [name, tone] = OUTCOMES[outcome];
  const detail = [pose && poseText(pose), note].filter(Boolean).join(" · ");
  const what = el("div", "", el("b", "", names.join(", ") || String(at)), el("p", "faint", detail));
  return el("li", "spread", what, el("span", `badge ${tone}`, name));
}

/** @param {File} file */
export function importPlaces(file) {
  const angles = select("angles", [
    ["", t("As the file says", "按文件所写")],
    ["degrees", t("Degrees", "度")],
    ["radians", t("Radians", "弧度")],
  ]);
  const encoding = select("encoding", [
    ["", "Unicode"],
    ["gbk", t("GBK (Chinese Excel)", "GBK（中文 Excel）")],
  ]);
  const replace = el("input", { type: "checkbox", name: "replace" });
  const result = el("div", "stack");

  /** @param {boolean} apply */
  async function send(apply) {
    const query = bodyQuery();
    const options = {
      apply,
      skip_refused: apply,
      replace: replace.checked,
      angles: angles.value,
      encoding: encoding.value,
    };
    for (const [key, value] of Object.entries(options)) if (value) query.set(key, String(value));
    fill(result);
    try {
      show(
        await (await api.fetch(`places/import?${query}`, { method: "POST", body: file })).json(),
      );
    } catch (error) {
      fill(result, el("p", { className: "problem", role: "alert" }, causeOf(error)));
    }
  }

  /** @param {Preview} preview */
  function show({ notes, rows, applied }) {
    const groups = Object.keys(OUTCOMES).map((outcome) =>
      rows.filter((row) => row.outcome === outcome),
    );
    const [refused, moved, added, aliased] = groups.map((group) => group.length);
    const count = moved + added + aliased;
    if (applied) {
      dialog.close();
      return toast(t(`Places imported: ${count}.`, `已导入 ${count} 个地点。`), "good");
    }
    const label =
      t(`Import ${count}`, `导入 ${count} 个`) +
      (refused ? t(`, leave out ${refused}`, `，跳过 ${refused} 个`) : "");
    const more = rows.length - MAX_ROWS_SHOWN;
    fill(
      result,
      ...notes.map((note) => el("p", "faint", note)),
      el("ul", "preview stack", ...groups.flat().slice(0, MAX_ROWS_SHOWN).map(rowItem)),
      more > 0 && el("p", "faint", t(`and ${more} more`, `还有 ${more} 个`)),
      Object.assign(
        button("primary", () => send(true), label),
        { disabled: count === 0 },
      ),
    );
  }

  angles.onchange = encoding.onchange = replace.onchange = () => send(false);
  const dialog = sheet(
    file.name,
    el(
      "div",
      "columns",
      field(t("Angles", "角度单位"), angles),
      field(t("Encoding", "编码"), encoding),
    ),
    el(
      "label",
      "row",
      replace,
      t("Move places that already have these names", "同名的已有地点改用新位置"),
    ),
    result,
  );
  send(false);
}

// The list of places, to search, show on the map, edit and add to.

import { button, el, fill, icon, iconButton } from "/shared/dom.js";
import { t } from "/shared/language.js";
import { pointText } from "/shared/words.js";
import { on, scene } from "../api.js";
import { editPlace, teachPlace } from "./editor.js";
import { importPlaces } from "./import.js";
import { askAbout } from "./prompt.js";
import { isElsewhere, nameOf, places } from "./store.js";

const MAX_SHOWN = 100;

/** @param {import("../api.js").Place} place */
function placeItem(place) {
  const name = nameOf(place);
  const detail = [...place.names.filter((other) => other !== name), pointText(place.pose)];
  const locate = () => {
    if (scene.chosen?.worker) scene.choose(scene.bodies[0].body_id);
    scene.view.frame([place.pose]);
    askAbout(place.pose, place);
  };
  const entry = button(
    "entry",
    locate,
    el("span", "grow", el("b", "", name), el("span", "faint", detail.join(" · "))),
    isElsewhere(place) && el("span", "badge warn", t("Another map", "另一张地图")),
  );
  return el(
    "li",
    "",
    entry,
    iconButton("edit", t(`Edit ${name}`, `编辑${name}`), () => editPlace(place)),
  );
}

export function placesPanel() {
  const search = el("input", { type: "search", name: "search", oninput: show });
  search.placeholder = search.ariaLabel = t("Find a place", "查找地点");
  const file = el("input", { type: "file", hidden: true });
  file.onchange = () => {
    if (file.files?.[0]) importPlaces(file.files[0]);
    file.value = "";
  };
  const teach = button(
    "teach",
    () => teachPlace(),
    icon("plus"),
    t("Where the robot is", "记住机器人的位置"),
  );
  const bring = button("", () => file.click(), t("Import a file", "从文件导入"));
  const [list, note] = [el("ul", "entries"), el("p", "empty")];
  const tools = el("div", "toolbar stack", search, el("div", "columns", teach, bring), file);
  const panel = el("section", "", tools, el("div", "scroll", list, note));

  function show() {
    if (panel.hidden) return;
    const sought = search.value.trim().toLowerCase();
    const found = places().filter(({ names }) =>
      names.some((name) => name.toLowerCase().includes(sought)),
    );
    const more = found.length - MAX_SHOWN;
    fill(list, ...found.slice(0, MAX_SHOWN).map(placeItem));
    note.textContent =
      more > 0
        ? t(`And ${more} more. Search to find one.`, `还有 ${more} 个，可用搜索查找。`)
        : t(
            "To add a place, click the map, or say “call this the printer”.",
            "点一下地图，或者说“记住这里是打印机”，就能添加地点。",
          );
  }
  on("places", show);
  scene.addEventListener("choose", show);
  panel.addEventListener("shown", show);
  return panel;
}

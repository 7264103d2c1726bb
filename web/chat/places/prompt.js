// A click on the map asks first. Going there is then a message like any other.

import { button, el, iconButton } from "/shared/dom.js";
import { t } from "/shared/language.js";
import { pointText } from "/shared/words.js";
import { say, scene } from "../api.js";
import { showTab } from "../tabs.js";
import { editPlace, teachPlace } from "./editor.js";
import { goTo, nameOf, placeNear } from "./store.js";

/** @import {Point} from "/shared/types.js" */

const REACH_PX = 16;

/** @type {{at: Point, element: HTMLElement} | null} */
let open = null;

export function closePrompt() {
  open?.element.remove();
  open = null;
  scene.view.redraw();
}

/**
 * @param {Point} at
 * @param {import("../api.js").Place} [place]
 */
export function askAbout(at, place) {
  closePrompt();
  const coordinates = pointText(at).replace("\u00a0", " ");
  const go = () => {
    closePrompt();
    showTab("chat");
    // With several robots on this map and none picked, chat asks which.
    const alone = scene.bodies.filter((body) => scene.shows(body.body_id)).length === 1;
    say(
      goTo(place ? nameOf(place) : coordinates),
      alone ? { body_id: scene.chosen?.body_id } : undefined,
    );
  };
  const change = () => {
    closePrompt();
    if (place) editPlace(place);
    else teachPlace(at);
  };
  const title = el("h3", "", place ? nameOf(place) : t("This spot", "这个位置"));
  const dismiss = iconButton("close", t("Close", "关闭"), closePrompt);
  const element = el(
    "div",
    { className: "card map-prompt", role: "group", tabIndex: -1, ariaLabel: title.textContent },
    el("div", "spread", el("div", "", title, el("p", "faint", coordinates)), dismiss),
    el(
      "div",
      "columns",
      button("change", change, place ? t("Edit", "编辑") : t("Give it a name", "给它起个名字")),
      // The second half of a double click on the map must not land on this.
      button("primary go", (click) => click.detail > 1 || go(), t("Go here", "去这里")),
    ),
  );
  element.onkeydown = ({ key }) => void (key === "Escape" && closePrompt());
  open = { at, element };
  scene.view.element.append(element);
  element.classList.toggle("high", scene.view.isLow(at));
  element.focus();
}

scene.view.onTap = (at, pixelsPerMetre) => {
  if (scene.showsRecording) return;
  const place = placeNear(at, REACH_PX / pixelsPerMetre);
  askAbout(place?.pose ?? at, place);
};
scene.addEventListener("choose", closePrompt);
scene.view.liveLayers.push((pen) => {
  if (!open) return;
  const { robot, floor } = pen.colour;
  pen.discs([open.at], 15, { fill: `${robot}26`, stroke: robot });
  pen.discs([open.at], 5, { fill: robot, stroke: floor });
});

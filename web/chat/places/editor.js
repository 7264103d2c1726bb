// Teaching, renaming and deleting a place.

import { button, el, field, fill, form, iconButton } from "/shared/dom.js";
import { sheet, toast } from "/shared/frame.js";
import { t } from "/shared/language.js";
import { causeOf, Refusal } from "/shared/net.js";
import { pointText, poseText } from "/shared/words.js";
import { edit, isElsewhere, nameOf } from "./store.js";

/** @import {Place} from "../api.js" */

const problemLine = () => el("p", { className: "problem", role: "alert" });
/** @param {string} name */
const nameInput = (name) =>
  el("input", { name, required: true, autocomplete: "off", maxLength: 100 });

/** @param {import("/shared/types.js").Point} [at] By default, where the robot stands. */
export function teachPlace(at) {
  const [name, problem] = [nameInput("name"), problemLine()];
  const facing = el("input", {
    name: "facing",
    type: "number",
    step: "any",
    value: "0",
    required: true,
  });
  const move = Object.assign(
    button("replace", () => save(true), t("Move that place here", "把那个地点移到这里")),
    { hidden: true },
  );
  name.oninput = () => {
    move.hidden = true;
  };
  /** @param {boolean} replace */
  async function save(replace) {
    const pose = at && {
      x: Number(at.x.toFixed(2)),
      y: Number(at.y.toFixed(2)),
      yaw: (facing.valueAsNumber * Math.PI) / 180,
    };
    try {
      await edit({ edit: "teach", name: name.value, pose, replace });
      toast(t(`Saved “${name.value}”.`, `已记住“${name.value}”。`), "good");
      dialog.close();
    } catch (error) {
      problem.textContent = causeOf(error);
      move.hidden = !(error instanceof Refusal && error.code === "PLACE_NAME_TAKEN");
    }
  }
  const dialog = sheet(
    t("Name this place", "给这个地点起名"),
    el(
      "p",
      "faint",
      at
        ? pointText(at)
        : t("Where the robot stands now, facing as it does.", "机器人现在的位置和朝向。"),
    ),
    form(
      "stack",
      () => save(false),
      field(t("Name", "名字"), name),
      at &&
        field(
          t("Facing, in degrees: 0 is right, 90 is up", "朝向（度）：0 为向右，90 为向上"),
          facing,
        ),
      problem,
      move,
      el("button", "primary", t("Save", "保存")),
    ),
  );
}

/** @param {Place} place */
export function editPlace(place) {
  const [content, problem] = [el("div", "stack"), problemLine()];
  /** @param {Parameters<typeof edit>[0]} change */
  async function apply(change) {
    try {
      const { places } = await edit(change);
      problem.textContent = "";
      if (change.edit === "delete") dialog.close();
      else show(places[0]);
    } catch (error) {
      problem.textContent = causeOf(error);
    }
  }
  /** @param {Place} shown */
  function show(shown) {
    const name = Object.assign(nameInput("name"), { value: nameOf(shown) });
    const alias = nameInput("alias");
    const others = shown.names.filter((other) => other !== nameOf(shown));
    const chips = others.map((other) =>
      el(
        "li",
        "alias",
        other,
        iconButton("close", t(`Remove ${other}`, `删除${other}`), () =>
          apply({ edit: "unalias", name: other }),
        ),
      ),
    );
    const remove = button("danger delete", confirm, t("Delete this place", "删除这个地点"));
    function confirm() {
      const really = t("Yes, delete it", "确认删除");
      remove.replaceWith(
        el(
          "div",
          "columns",
          button("", () => show(shown), t("Keep it", "保留")),
          button(
            "danger really",
            (click) => click.detail > 1 || apply({ edit: "delete", place: shown.id }),
            really,
          ),
        ),
      );
    }
    fill(
      content,
      el("p", "faint", poseText(shown.pose)),
      isElsewhere(shown) &&
        button(
          "",
          () => apply({ edit: "bind", places: [shown.id] }),
          t(
            "It was set on another map. Use it on this one",
            "它是在另一张地图上设定的。改用于这张地图",
          ),
        ),
      form(
        "inline",
        () => apply({ edit: "rename", place: nameOf(shown), name: name.value }),
        field(t("Name", "名字"), name),
        el("button", "", t("Rename", "改名")),
      ),
      form(
        "inline",
        () => apply({ edit: "alias", place: shown.id, name: alias.value }),
        field(t("Also called", "别名"), alias),
        el("button", "", t("Add", "添加")),
      ),
      chips.length > 0 && el("ul", "row", ...chips),
      problem,
      remove,
    );
  }
  show(place);
  const dialog = sheet(t("Edit a place", "编辑地点"), content);
}

// The site's places, and how they stand on the map.

import { nameAmong, t } from "/shared/language.js";
import { commandText } from "/shared/words.js";
import { addressee, api, on, scene } from "../api.js";

/** @import {Point, Receipt} from "/shared/types.js" */
/** @import {Place} from "../api.js" */

/** More names than this would hide the map. Zooming in shows the rest. */
const MAX_LABELS = 60;

/** @type {Place[]} */
let all = [];
/** @type {Place[]} */
let here = [];

export const places = () => all;
/** Those that belong to the map that is shown. */
export const placesHere = () => here;
/** @param {string} id */
export const placeById = (id) => all.find((place) => place.id === id);
/** @param {Place} place */
export const nameOf = (place) => nameAmong(place.names) ?? place.id;
/** @param {string} destination */
export const goTo = (destination) => t("go to ", "去") + destination;

/** @param {Place} place */
export function isElsewhere({ map }) {
  return Boolean(map) && map !== "any" && map !== scene.chosen?.map?.digest;
}

/**
 * @param {Point} point
 * @param {number} withinM
 */
export function placeNear(point, withinM) {
  /** @param {Place} place */
  const distance = ({ pose }) => Math.hypot(pose.x - point.x, pose.y - point.y);
  return here
    .filter((place) => distance(place) <= withinM)
    .sort((a, b) => distance(a) - distance(b))[0];
}

/** @type {Record<string, string>} */
const CAPABILITIES = {
  "nav2.navigate_to_pose": t("Go to a goal", "前往目标点"),
  "base.move": t("Move", "直行"),
  "base.turn": t("Turn", "转向"),
  "sandbox.reach": t("Reach a point", "伸向目标点"),
};

/** @param {Receipt} receipt A goal goes by the name that its spot has now, if it has one. */
export function titleOf({ command, capability_id }) {
  const place = command?.do === "navigate" && placeNear(command.target, 0.001);
  if (place) return `${t("Go to", "前往")} ${nameOf(place)}`;
  if (command) return commandText(command);
  return Object.hasOwn(CAPABILITIES, capability_id) ? CAPABILITIES[capability_id] : capability_id;
}

/** @param {{edit: string} & Record<string, unknown>} change */
export function edit(change) {
  return api.post(`places?${bodyQuery()}`, change);
}

export function bodyQuery() {
  const bodyId = addressee();
  return new URLSearchParams(bodyId ? { body_id: bodyId } : {});
}

function sort() {
  here = all.filter((place) => !isElsewhere(place));
  scene.view.redrawAll();
}

on("places", (event) => {
  all = event.places;
  sort();
});
scene.addEventListener("choose", sort);

scene.view.stillLayers.push((pen) => {
  const seen = here.filter((place) => pen.sees(place.pose));
  const [poses, { place: fill, floor }] = [seen.map((place) => place.pose), pen.colour];
  const [crowded, small] = [seen.length > MAX_LABELS, pen.size.width < 500];
  if (crowded) pen.discs(poses, 2.5, { fill });
  else {
    pen.discs(poses, small ? 4.5 : 5.5, { fill, stroke: floor });
    pen.reserve(poses);
  }
  // Clear of a robot that stands on the place, where there is room for that.
  const below = crowded || small ? 14 : pen.pixelsPerMetre > 60 ? 26 : 20;
  const stride = Math.ceil(seen.length / (2 * MAX_LABELS));
  for (let at = 0; at < seen.length && pen.labelCount < MAX_LABELS; at += stride) {
    pen.label(seen[at].pose, nameOf(seen[at]), below);
  }
});

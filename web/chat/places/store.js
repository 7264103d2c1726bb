// The site's places, and how they stand on the map.

import { nameAmong, t } from "/shared/language.js";
import { capabilityName, commandText } from "/shared/words.js";
import { api, on, scene } from "../api.js";

/** @import {Point, Receipt} from "/shared/types.js" */
/** @import {Place} from "../api.js" */

/** Among more places than this, nobody could tell whose a name is. Zooming in shows them. */
const MAX_NAMED = 150;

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

/** The body whose map the places are for: an arm has none. */
export const base = () => (scene.chosen?.worker ? scene.bodies[0] : scene.chosen);

/** @param {Place} place */
export function isElsewhere({ map }) {
  return Boolean(map) && map !== "any" && map !== base()?.map?.digest;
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

/** @param {Receipt} receipt A goal goes by the name that its spot has now, if it has one. */
export function titleOf({ command, capability_id }) {
  const place = command?.do === "navigate" && placeNear(command.target, 0.001);
  if (place) return `${t("Go to", "前往")} ${nameOf(place)}`;
  return command ? commandText(command) : capabilityName(capability_id);
}

/** @param {{edit: string} & Record<string, unknown>} change */
export function edit(change) {
  return api.post(`places?${bodyQuery()}`, change);
}

export function bodyQuery() {
  const bodyId = base()?.body_id;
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
  if (seen.length > MAX_NAMED) return pen.discs(poses, 2.5, { fill });
  const tight = pen.size.width < 500 || seen.length > MAX_NAMED / 4;
  pen.discs(poses, tight ? 4.5 : 5.5, { fill, stroke: floor });
  pen.reserve(poses);
  // Clear of a robot that stands on the place, where there is room for that.
  const below = tight ? 14 : pen.pixelsPerMetre > 60 ? 26 : 20;
  for (const place of seen) pen.label(place.pose, nameOf(place), below);
});

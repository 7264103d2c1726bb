// The operator's keep-out and speed zones.

import { t } from "../language.js";

/** @import {Point} from "../types.js" */
/**
 * @typedef {{name: string, kind: "keep_out" | "speed", speed_mps: number | null,
 *   speed_percent: number | null, polygons: [number, number][][]}} Outline
 */

/** On a narrower zone the caption would cover its neighbours. */
const NAMED_FROM_PX = 70;

/** @param {Outline} zone */
function caption({ name, kind, speed_mps, speed_percent }) {
  if (kind === "keep_out") return `${t("Keep out", "禁行")} · ${name}`;
  return `≤ ${speed_mps === null ? `${speed_percent}%` : `${speed_mps} m/s`} · ${name}`;
}

/** @param {Point[]} loop */
function middle(loop) {
  /** @param {"x" | "y"} axis */
  const mean = (axis) => loop.reduce((sum, point) => sum + point[axis], 0) / loop.length;
  return { x: mean("x"), y: mean("y") };
}

/**
 * Keeps the chosen body's zones on the scene's map.
 * @param {import("./scene.js").Scene} scene
 * @param {import("../net.js").Api} api
 */
export function showZones(scene, api) {
  /** @type {{zone: Outline, loops: Point[][]}[]} */
  let zones = [];
  let shownFor = "";
  const load = async () => {
    const body = scene.chosen;
    if (!body || body.snapshot_hash === shownFor) return;
    [shownFor, zones] = [body.snapshot_hash, []];
    if (!body.map) return;
    /** @type {Outline[] | null} */
    const found = await api.get(`bodies/${body.body_id}/zones`).catch(() => null);
    if (shownFor !== body.snapshot_hash) return;
    if (!found) {
      shownFor = "";
      setTimeout(load, 2000);
      return;
    }
    zones = found.map((zone) => ({
      zone,
      loops: zone.polygons.map((loop) => loop.map(([x, y]) => ({ x, y }))),
    }));
    scene.view.redrawAll();
  };
  scene.addEventListener("choose", load);
  scene.view.stillLayers.push((pen) => {
    for (const { zone, loops } of zones) {
      const colour = zone.kind === "keep_out" ? pen.colour.danger : pen.colour.pending;
      pen.area(loops, { fill: `${colour}24`, stroke: `${colour}99`, width: 1.5 });
      // A mask has many loops, and no one spot that is its middle.
      const xs = loops.length === 1 ? loops[0].map((point) => pen.at(point)[0]) : [];
      if (Math.max(...xs) - Math.min(...xs) >= NAMED_FROM_PX)
        pen.label(middle(loops[0]), caption(zone), 0, colour);
    }
  });
}

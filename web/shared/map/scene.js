// The live bodies on a map: each with its scan, trail, planned path and goal.

import { button, el, refill } from "../dom.js";
import { themeChanges } from "../theme.js";
import { activity, bodyName, modeBadge } from "../words.js";
import { ArmView } from "./arm.js";
import { drawGoal, drawRobot } from "./marks.js";
import { MapView } from "./view.js";
import { showZones } from "./zones.js";

/** @import {Body, Point, SceneUpdate} from "../types.js" */
/** @import {Pen} from "./pen.js" */
/** @typedef {{body: Body, scan: Point[], path: Point[], trail: Point[]}} Track */
/** @typedef {{caption: string, draw: (pen: Pen) => void}} Recording */

const TRAIL_STEP_M = 0.04;
/** A longer step is the localiser changing its mind, not motion. */
const TRAIL_JUMP_M = 2;
const MAX_TRAIL_POINTS = 4000;

export class Scene extends EventTarget {
  /** @type {Map<string, Track>} */
  #tracks = new Map();
  #chosenId = "";
  /** The user chose it, so the view stays with it. */
  #pinned = false;
  #arm = new ArmView();
  /** @type {Recording | null} */
  #recording = null;
  #chips = el("div", "map-bodies");

  /**
   * Sends "choose" when another body is chosen, or the chosen one's map or settings change.
   * @param {import("../net.js").Api} api
   */
  constructor(api) {
    super();
    this.view = new MapView(api);
    this.view.liveLayers.push((pen) =>
      this.#recording ? this.#recording.draw(pen) : this.#draw(pen),
    );
    this.view.element.append(this.#arm.element, this.#chips);
    themeChanges.addEventListener("change", () => this.#arm.show(this.chosen));
    showZones(this, api);
  }

  get bodies() {
    return [...this.#tracks.values()].map((track) => track.body);
  }

  /** The body whose map is shown. */
  get chosen() {
    return this.body(this.#chosenId);
  }

  /** The chosen body, if it was the user who chose it. */
  get pinned() {
    return this.#pinned ? this.chosen : undefined;
  }

  /** @param {string} bodyId */
  body(bodyId) {
    return this.#tracks.get(bodyId)?.body;
  }

  /** @param {string} bodyId Whether the body is on the map that is shown. */
  shows(bodyId) {
    return this.body(bodyId)?.map?.digest === this.chosen?.map?.digest;
  }

  /** @param {string} bodyId */
  choose(bodyId, pinned = this.#pinned && bodyId === this.#chosenId) {
    this.#pinned = pinned;
    this.#chosenId = bodyId;
    this.view.showMapOf(this.chosen);
    this.#arm.show(this.chosen);
    this.view.redrawAll();
    this.#showChips();
    this.dispatchEvent(new Event("choose"));
  }

  get showsRecording() {
    return this.#recording !== null;
  }

  /** @param {Recording | null} recording Drawn in place of the live bodies, never among them. */
  showRecording(recording) {
    this.#recording = recording;
    this.#showChips();
    this.view.redraw();
  }

  /** @param {boolean} live A picture that is no longer live must not look it. */
  setLive(live) {
    this.view.element.classList.toggle("stale", !live);
  }

  /** @param {SceneUpdate} update */
  update(update) {
    const track = this.#tracks.get(update.body_id);
    if (update.kind === "body") this.#updateBody(update, track);
    else if (track) track[update.kind] = update.points.map(([x, y]) => ({ x, y }));
    this.view.redraw();
  }

  /**
   * @param {Body} body
   * @param {Track} [known]
   */
  #updateBody(body, known) {
    const track = known ?? { body, scan: [], path: [], trail: [] };
    const before = track.body;
    this.#tracks.set(body.body_id, Object.assign(track, { body }));
    // The next action's path can arrive ahead of its status, so only an ending clears it.
    if (before.action && before.action.action_id !== body.action?.action_id) track.path = [];
    if (!body.condition.pose) track.scan = [];
    extend(track.trail, body.condition.pose);
    // A body can be chosen before its first status has come.
    const isNews = !known || before.snapshot_hash !== body.snapshot_hash;
    const changed = body.body_id === this.#chosenId && isNews;
    const setsOffUnseen =
      body.action &&
      !before.action &&
      !this.shows(body.body_id) &&
      !this.#pinned &&
      !this.#recording;
    if (changed || setsOffUnseen || !this.#chosenId) this.choose(body.body_id);
    else if (body.body_id === this.#chosenId) {
      this.#arm.show(body);
      this.view.showMapOf(body);
    }
    this.#showChips();
  }

  #showChips() {
    if (this.#recording) {
      refill(this.#chips, this.#recording.caption, (text) => [el("p", "chip recording", text)]);
      return;
    }
    const several = this.#tracks.size > 1;
    const mixed = new Set(this.bodies.map((body) => body.mode)).size > 1;
    const chips = this.bodies.map((body) => ({
      id: body.body_id,
      name: bodyName(body),
      mode: body.mode,
      pinned: body.body_id === this.pinned?.body_id,
      battery: batteryText(body),
      ...activity(body),
    }));
    refill(this.#chips, chips, () =>
      chips.map(({ id, name, mode, pinned, battery, text, tone }) => {
        const parts = [el("i", `dot ${tone}`), el("b", "", name), el("span", "", text + battery)];
        if (!several) return el("p", "chip", ...parts);
        const chip = button(
          "chip",
          () => this.choose(id, !pinned),
          ...parts,
          mixed && modeBadge(mode),
        );
        return Object.assign(chip, { ariaPressed: String(pinned) });
      }),
    );
  }

  /** @param {Pen} pen */
  #draw(pen) {
    const { colour } = pen;
    const tracks = [...this.#tracks.values()].filter(({ body }) => this.shows(body.body_id));
    for (const { body, scan, path, trail } of tracks) {
      if (body.body_id === this.#chosenId) pen.discs(scan, 1.6, { fill: colour.scan });
      pen.line(trail, { stroke: `${colour.robot}59`, width: 3 });
      if (body.action) pen.line(path, { stroke: colour.goal, width: 3 });
      const command = body.action?.command;
      if (command?.do === "navigate") {
        const tone = body.action?.phase === "awaiting_approval" ? colour.pending : colour.goal;
        drawGoal(pen, command.target, body.action?.tolerance.position_error_m ?? 0, tone);
      }
    }
    for (const { body } of tracks) {
      const { pose } = body.condition;
      if (!pose) continue;
      const tone = body.estop_latched ? colour.danger : colour.robot;
      const radius = drawRobot(pen, pose, body.radius_m, tone);
      if (tracks.length > 1) pen.label(pose, bodyName(body), -radius - 12, tone);
    }
  }
}

/**
 * @param {Point[]} trail
 * @param {Point | null} point
 */
function extend(trail, point) {
  if (!point) return;
  const last = trail.at(-1);
  const step = last ? Math.hypot(point.x - last.x, point.y - last.y) : Number.POSITIVE_INFINITY;
  if (step > TRAIL_JUMP_M) trail.length = 0;
  if (step > TRAIL_STEP_M && trail.push(point) > MAX_TRAIL_POINTS) trail.shift();
}

/** @param {Body} body */
function batteryText({ condition }) {
  const level = condition.readings?.battery;
  // Some drivers give percents, against the message's definition.
  return typeof level === "number" ? ` · ${Math.round(level > 1 ? level : 100 * level)}%` : "";
}

// The parts of `crates/contracts` that the pages read.

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {Point & {yaw: number}} Pose
 * @typedef {[x: number, y: number, z: number]} Triple
 * @typedef {{error_code: string, message: string}} Problem
 * @typedef {{name: string, uid: number}} Caller
 * @typedef {{position_error_m?: number, yaw_error_rad?: number}} Tolerance
 * @typedef {{speed_mps: number, turn_radps: number}} Drive
 * @typedef {{do: "navigate", target: Pose, speed_mps: number}
 *   | {do: "move", distance_m: number, drive: Drive}
 *   | {do: "turn", angle_rad: number, drive: Drive}
 *   | {do: "reach", target: Triple, payload_kg: number}
 *   | {do: "perform", capability: string, arguments: string, speed_mps: number | null}} Command
 * @typedef {{digest: string, revision: string, width: number, height: number, resolution_m: number,
 *   origin: Pose}} MapInfo
 * @typedef {{verdict: "confirmed" | "contradicted" | "cannot_tell", pose: Pose | null}} LaserFix
 * @typedef {{action_id: string, trace_id: string | null, phase: string, command: Command | null,
 *   tolerance: Tolerance, remaining: number | null}} Action
 * @typedef {{link_up: boolean, pose: Pose | null, at_rest: boolean, laser: LaserFix | null,
 *   readings?: {links?: Triple[], battery?: unknown},
 *   uncertainty: {xy_m: number, yaw_rad: number} | null}} Condition
 * @typedef {{body_id: string, names: string[], mode: string, snapshot_hash: string, radius_m: number,
 *   map: MapInfo | null, condition: Condition, estop_latched: boolean, not_ready: Problem | null,
 *   action: Action | null, worker?: boolean}} Body
 * @typedef {{position_error_m: number, yaw_error_rad: number, tolerance: Tolerance, source: string,
 *   pose: Pose | null, start_pose: Pose | null, laser?: LaserFix | null}} Verification
 * @typedef {{kind: string, operator?: string}} Authority
 * @typedef {{action_id: string, body_id: string, capability_id: string, execution_mode: string,
 *   trace_id: string | null, caller: Caller, submitted_at: string, finished_at: string,
 *   final_state: string, evidence_level: string, evidence_domain: string, error_code: string | null,
 *   message: string, command: Command | null,
 *   release: {released_by: Authority, body_snapshot_hash: string} | null,
 *   claim: {outcome: string} | null, verification: Verification | null,
 *   last_stretch?: {legs: {move_m?: number, turn_rad?: number}[], cut_short: Problem | null},
 *   evidence?: {readings: Record<string, {value: unknown, source: string}>, pose: Pose | null},
 *   stop: {sent_after_ms: number | null, at_rest_after_ms: number | null} | null}} Receipt
 * @typedef {({kind: "body"} & Body)
 *   | {kind: "path" | "scan", body_id: string, points: [number, number][]}} SceneUpdate
 */

export {};

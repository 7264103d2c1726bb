//! What a capability must get right beyond its file's form.

use crate::call::arguments_in;
use crate::capability::{Definition, Executor};
use crate::document::Faults;
use crate::manifest::absent;
use crate::policy::{Rule, UNSOUND};
use crate::{CallKind, Files, Manifest};
use contracts::{MAX_CAPABILITY_ID, TOOL_READING};
use serde_json::Value;

const MAX_OBSERVE_MS: u64 = 600_000;

impl Definition {
    pub(crate) fn check(&self, file: &str, files: &Files, faults: &mut Faults) {
        let plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        let is_id = (1..=MAX_CAPABILITY_ID).contains(&self.id.len()) && self.id.chars().all(plain);
        let id_rule = format!("an id is 1 to {MAX_CAPABILITY_ID} letters, digits, ., - or _");
        faults.unless(is_id, "id", id_rule);
        let misnamed = format!("the file must be named {}.toml, after its id", self.id);
        faults.unless(file == format!("capabilities/{}.toml", self.id), "id", misnamed);

        let schema_file = self.schema_file();
        faults.unless(files.0.contains_key(&schema_file), "contract", absent(&schema_file));
        for (index, name) in self.policies.iter().enumerate() {
            let file = format!("policies/{name}.toml");
            faults.unless(files.0.contains_key(&file), format!("policies/{index}"), absent(&file));
        }
        for (name, span) in [("deadline_ms", self.deadline_ms), ("lease_ms", self.lease_ms)] {
            let cause = format!("{name} needs a default between 1 and its max");
            faults.unless((1..=span.max).contains(&span.default), name, cause);
        }
        self.check_command(faults);
        self.check_rules(faults);
        if let Some(schema) = files.text(&schema_file).ok().and_then(|it| it.parse().ok()) {
            self.check_arguments(&schema, faults);
        }
    }

    fn check_command(&self, faults: &mut Faults) {
        for (key, is_used) in [
            ("command", self.command.is_some()),
            ("stop", !self.stop.is_empty()),
            ("moves_base", self.moves_base),
            ("skip_if_done", self.skip_if_done),
        ] {
            let cause = format!("{key} is for the executor \"ros\"");
            faults.unless(!is_used || self.executor == Executor::Ros, key, cause);
        }
        let is_action = self.command.as_ref().is_some_and(|it| it.kind == CallKind::Action);
        let can_stop = !self.moves_base || is_action || !self.stop.is_empty();
        faults.unless(can_stop, "moves_base", "what moves the base needs an action, or a [[stop]]");
        for (index, stop) in self.stop.iter().enumerate() {
            let is_fixed = stop.kind != CallKind::Action && arguments_in(&stop.message).is_empty();
            let cause = "a stop is a service or a topic, and takes no arguments";
            faults.unless(is_fixed, format!("stop/{index}"), cause);
        }
    }

    fn check_rules(&self, faults: &mut Faults) {
        let unverifiable = "with no acceptance rule, nothing could be verified";
        if self.executor.is_declared() {
            faults.unless(
                !self.expects.is_empty(),
                "expects",
                format!("{unverifiable}: add [[expects]]"),
            );
            let cause = "this executor has no target to measure from; use [[expects]]";
            faults.unless(self.acceptance.is_empty(), "acceptance", cause);
        } else {
            faults.unless(!self.acceptance.is_empty(), "acceptance", unverifiable);
        }
        for (index, rule) in self.acceptance.iter().enumerate() {
            let is_sound =
                0.0 < rule.tolerance && rule.tolerance <= rule.ceiling && rule.ceiling.is_finite();
            let cause = format!("{} needs 0 < tolerance <= ceiling", rule.measure);
            faults.unless(is_sound, format!("acceptance/{index}/tolerance"), cause);
        }
        for (at, check) in self.checks() {
            faults.unless(check.require.is_sound(), format!("{at}/require"), UNSOUND);
            let cause = "on_map is for policies";
            faults.unless(check.require != Rule::OnMap, format!("{at}/require"), cause);
        }
        for (index, check) in self.expects.iter().enumerate() {
            let (at, reading) = (format!("expects/{index}"), &check.reading);
            let cause = "silence can never count as success";
            faults.unless(!check.allow_silence, format!("{at}/allow_silence"), cause);
            let cause = format!("fixture needs a canned value of {reading}");
            faults.unless(self.fixture.contains_key(reading), format!("{at}/reading"), cause);
        }
        let cause = format!("observe_within_ms must be 1 to {MAX_OBSERVE_MS}");
        let is_span = (1..=MAX_OBSERVE_MS).contains(&self.observe_within_ms);
        faults.unless(is_span, "observe_within_ms", cause);
    }

    /// A misspelt argument would otherwise show only when the capability is first used.
    fn check_arguments(&self, schema: &Value, faults: &mut Faults) {
        let Some(properties) = schema["properties"].as_object() else { return };
        let mut uses = Vec::new();
        let messages = self.command.iter().map(|it| ("command/message".into(), &it.message));
        let canned = self.fixture.iter().map(|(name, value)| (format!("fixture/{name}"), value));
        for (at, template) in messages.chain(canned) {
            uses.extend(arguments_in(template).into_iter().map(|pointer| (at.clone(), pointer)));
        }
        uses.extend(self.defaults.keys().map(|it| (format!("defaults/{it}"), format!("/{it}"))));
        for (at, check) in self.checks() {
            if let Rule::Matches { argument, .. } = &check.require {
                uses.push((format!("{at}/require"), argument.clone()));
            }
        }
        for (at, pointer) in uses {
            let name = pointer.strip_prefix('/').and_then(|rest| rest.split('/').next());
            let cause = format!("{} has no argument {pointer}", self.schema_file());
            faults.unless(name.is_some_and(|name| properties.contains_key(name)), at, cause);
        }
    }

    pub(crate) fn check_against(&self, manifest: &Manifest, faults: &mut Faults) {
        let base_limits = if self.moves_base { Executor::Navigate.limits() } else { &[] };
        for limit in self.executor.limits().iter().chain(base_limits) {
            let cause = format!("its executor needs the limit {limit} in pack.toml");
            faults.unless(manifest.limits.contains_key(*limit), "executor", cause);
        }
        let needs_worker = matches!(self.executor, Executor::Worker | Executor::Reach);
        let cause = match needs_worker {
            true => "this executor needs a [worker] in pack.toml",
            false => "in a pack with a [worker], the executor is \"worker\" or \"reach\"",
        };
        faults.unless(needs_worker == manifest.worker.is_some(), "executor", cause);
        if self.executor == Executor::Reach {
            let is_described =
                manifest.arm.is_some() && manifest.readings.contains_key(TOOL_READING);
            let cause =
                format!("this executor needs [arm] and [readings.{TOOL_READING}] in pack.toml");
            faults.unless(is_described, "executor", cause);
        }
        for (at, check) in self.checks() {
            let is_known = manifest.readings.contains_key(&check.reading);
            let cause = format!("pack.toml has no [readings.{}]", check.reading);
            faults.unless(is_known, format!("{at}/reading"), cause);
        }
    }

    fn checks(&self) -> impl Iterator<Item = (String, &crate::Check)> {
        [("requires", &self.requires), ("expects", &self.expects)].into_iter().flat_map(
            |(key, checks)| {
                checks.iter().enumerate().map(move |(at, it)| (format!("{key}/{at}"), it))
            },
        )
    }
}

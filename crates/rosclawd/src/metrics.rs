//! What this run of the daemon has done, and how it stands, for Prometheus.

use contracts::Receipt;
use contracts::api::{BodyStatus, Status};
use http_server::metrics::{self, Labels};
use prometheus_client::metrics::{counter::Counter, family::Family, histogram::Histogram};
use prometheus_client::registry::Registry;

pub struct Metrics {
    receipts: Family<Labels, Counter>,
    durations: Histogram,
}

impl Default for Metrics {
    fn default() -> Self {
        Self { receipts: Family::default(), durations: metrics::durations() }
    }
}

impl Metrics {
    /// A receipt's body and capability are the caller's own text, so they are no labels.
    pub fn count(&self, receipt: &Receipt) {
        let code = receipt.error_code.iter().flat_map(|code| code.as_str().chars());
        let labels = vec![
            ("mode", receipt.execution_mode.to_string()),
            ("final_state", receipt.final_state.to_string()),
            ("error_code", code.filter(|c| c.is_ascii_alphanumeric() || *c == '_').collect()),
        ];
        self.receipts.get_or_create(&labels).inc();
        if receipt.sent.is_some() {
            let took_ms = receipt.finished_at.0 - receipt.submitted_at.0;
            self.durations.observe(took_ms.max(0) as f64 / 1000.0);
        }
    }

    pub fn with_status(&self, status: &Status) -> Registry {
        let mut all = metrics::registry("rosclawd");
        all.register("receipts", "Receipts written since the start", self.receipts.clone());
        let help = "From submission to receipt, of actions that were sent to a robot";
        all.register("action_duration_seconds", help, self.durations.clone());
        metrics::flag(&mut all, "armed", "REAL actions are allowed", status.armed);
        metrics::flag(&mut all, "refusing", "No new work is taken", status.refusing.is_some());
        let mut by_body = |name, help, holds: fn(&BodyStatus) -> bool| {
            let value = |it: &BodyStatus| (vec![("body_id", it.body_id.clone())], holds(it).into());
            metrics::gauges(&mut all, name, help, status.bodies.iter().map(value));
        };
        by_body("body_link_up", "Odometry is arriving", |it| it.condition.link_up);
        by_body("body_ready", "The body could take an action", |it| it.not_ready.is_none());
        by_body("body_busy", "The body has an action", |it| it.action.is_some());
        by_body("body_estop_latched", "The e-stop is latched", |it| it.estop_latched);
        by_body("body_deadman", "A deadman hears the heartbeat", |it| it.condition.deadman);
        all
    }
}

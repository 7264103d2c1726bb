//! Prometheus metrics. A daemon keeps only its counters; gauges are read at each scrape.

use axum::http::header;
use axum::response::{IntoResponse, Response};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{family::Family, gauge::Gauge};
use prometheus_client::registry::Registry;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// The encoder escapes nothing, so a value is one of our own words or a checked id.
pub type Labels = Vec<(&'static str, String)>;

pub fn registry(daemon: &str) -> Registry {
    let mut registry = Registry::with_prefix(daemon);
    let version = vec![("version", env!("CARGO_PKG_VERSION").into())];
    gauges(&mut registry, "build_info", "Always 1", [(version, 1)]);
    registry
}

/// Seconds, from a millisecond to over a quarter of an hour.
pub fn durations() -> Histogram {
    Histogram::new(exponential_buckets(0.001, 4.0, 11))
}

pub fn flag(registry: &mut Registry, name: &str, help: &str, value: bool) {
    let gauge: Gauge = Gauge::default();
    gauge.set(value.into());
    registry.register(name, help, gauge);
}

pub fn gauges(
    registry: &mut Registry,
    name: &str,
    help: &str,
    values: impl IntoIterator<Item = (Labels, i64)>,
) {
    let family = Family::<Labels, Gauge>::default();
    for (labels, value) in values {
        family.get_or_create(&labels).set(value);
    }
    registry.register(name, help, family);
}

pub fn respond(registry: &Registry) -> Response {
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, registry).expect("a String takes it all");
    ([(header::CONTENT_TYPE, CONTENT_TYPE)], text).into_response()
}

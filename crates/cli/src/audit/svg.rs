//! `rosclaw ledger show --svg`: trips on the map, as one picture that stands alone in a report.

use super::local_time;
use crate::context::block_on;
use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use contracts::{FinalState, Home, Measure, Pose, Receipt, printable};
use ledger::Reader;
use rosclawd::{export::Trace, settings::Settings};
use std::fmt::Write;

const WIDTH: f64 = 800.0;
const MAP_HEIGHT: f64 = 520.0;
const LINE_HEIGHT: f64 = 21.0;
const MARGIN_M: f64 = 1.2;
const ECHO: &str = "#ef6a5b";
const TRACK: &str = "#3451db";

struct Trip<'a> {
    receipt: &'a Receipt,
    track: Vec<Pose>,
    echoes: Vec<[f64; 2]>,
    start: Option<Pose>,
    goal: Option<Pose>,
    rest: Option<Pose>,
}

impl<'a> Trip<'a> {
    fn read(home: &Home, reader: &Reader, receipt: &'a Receipt) -> Result<Self> {
        let Trace { track, echoes } = rosclawd::export::trace(home, reader, &receipt.action_id)?;
        let seen = receipt.verification.as_ref();
        let start = seen.and_then(|seen| seen.start_pose).or(track.first().copied());
        let goal = receipt.command.and_then(|command| match command {
            contracts::Command::Navigate { target, .. } => Some(target),
            contracts::Command::Move { .. } | contracts::Command::Turn { .. } => {
                Some(command.end_from(start?))
            }
            _ => None,
        });
        let rest = seen.and_then(|seen| seen.laser.and_then(|fix| fix.pose).or(seen.pose));
        Ok(Self { receipt, track, echoes, start, goal, rest })
    }

    fn poses(&self) -> impl Iterator<Item = Pose> {
        self.track.iter().copied().chain([self.start, self.goal, self.rest].into_iter().flatten())
    }

    fn tolerance_m(&self) -> Option<f64> {
        self.receipt.verification.as_ref()?.tolerance.get(&Measure::PositionErrorM).copied()
    }

    fn colour(&self) -> &'static str {
        match self.receipt.final_state {
            FinalState::Completed => "#0a7546",
            FinalState::Checked => "#5a6478",
            _ => "#be2323",
        }
    }

    fn caption(&self, number: usize) -> [String; 3] {
        let Receipt { final_state, execution_mode, evidence_domain, body_id, .. } = self.receipt;
        let command = self.receipt.command.map(|command| command.to_string());
        let outcome = match (&self.receipt.verification, self.tolerance_m()) {
            (Some(seen), Some(limit)) => {
                let by =
                    if self.receipt.rests_on_own_word() { ", by the robot's own word" } else { "" };
                format!("{:.3} m off, {limit} m allowed{by}", seen.position_error_m)
            }
            _ => "nothing measured".into(),
        };
        let code = self.receipt.error_code.as_ref().map(|code| format!(" ({code})"));
        let at = local_time(self.receipt.finished_at, "%F %T%:z");
        [
            format!(
                "{number}. {final_state}{} in {execution_mode}: {outcome}",
                code.unwrap_or_default()
            ),
            format!("{body_id}: {}", command.as_ref().unwrap_or(&self.receipt.capability_id)),
            format!("Evidence domain {evidence_domain} · {at} · {}", self.receipt.action_id),
        ]
    }
}

/// A map's picture, and where its bottom left corner stands.
struct Floor {
    png: Vec<u8>,
    size: (u32, u32),
    resolution_m: f64,
    origin: Pose,
}

/// The ledger holds only a map's hash, so this is the running daemon's map, or else the settings'.
fn floor(home: &Home, body_id: &str) -> Result<Floor> {
    let live = block_on(async {
        let client = client::Client::new(home, "cli")?;
        let body = client.status().await?.bodies.into_iter().find(|body| body.body_id == body_id);
        let map = body.and_then(|body| body.map).context("no map")?;
        let (png, size) = (client.map_png(body_id).await?, (map.width, map.height));
        Ok(Floor { png, size, resolution_m: map.resolution_m, origin: map.origin })
    });
    live.or_else(|_| {
        let body = Settings::load(home, &Default::default())?.bodies.remove(body_id);
        let file = body.and_then(|body| body.map);
        let map =
            site::Map::load(&file.context("rosclawd has none, and rosclaw.toml names none")?)?;
        let site::Grid { width, height, resolution_m, origin, .. } = *map.grid();
        Ok(Floor { png: map.to_png(), size: (width, height), resolution_m, origin })
    })
}

fn escape(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// From the map frame to the picture.
struct Frame {
    middle: (f64, f64),
    per_metre: f64,
}

impl Frame {
    fn around(poses: &[Pose]) -> Self {
        let span = |of: fn(&Pose) -> f64| {
            let ends = (f64::INFINITY, f64::NEG_INFINITY);
            let (low, high) = poses.iter().map(of).fold(ends, |(a, b), v| (a.min(v), b.max(v)));
            (low.midpoint(high), high - low + 2.0 * MARGIN_M)
        };
        let ((x, width), (y, height)) = (span(|pose| pose.x), span(|pose| pose.y));
        Self { middle: (x, y), per_metre: (WIDTH / width).min(MAP_HEIGHT / height) }
    }

    fn point(&self, pose: Pose) -> String {
        let x = WIDTH / 2.0 + (pose.x - self.middle.0) * self.per_metre;
        format!("{x:.1},{:.1}", MAP_HEIGHT / 2.0 - (pose.y - self.middle.1) * self.per_metre)
    }

    fn at(&self, pose: Pose) -> String {
        format!("translate({}) rotate({:.4})", self.point(pose), -pose.yaw.to_degrees())
    }
}

pub fn draw(home: &Home, reader: &Reader, receipts: &[Receipt]) -> Result<String> {
    let trips = receipts.iter().map(|receipt| Trip::read(home, reader, receipt));
    let trips = trips.collect::<Result<Vec<_>>>()?;
    let first = trips.iter().find(|trip| trip.poses().next().is_some());
    let first =
        first.context("there is nothing to draw: no goal or pose on the map was recorded")?;
    let frame = Frame::around(&Vec::from_iter(trips.iter().flat_map(Trip::poses)));
    let height = MAP_HEIGHT + LINE_HEIGHT * (3.5 * trips.len() as f64 + 2.5);
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="#1a2233">
<rect width="100%" height="100%" fill="#fff"/>
<svg width="{WIDTH}" height="{MAP_HEIGHT}"><rect width="100%" height="100%" fill="#e4e8f0"/>
"##
    );
    match floor(home, &first.receipt.body_id) {
        Ok(Floor { png, size: (width, height), resolution_m, origin }) => writeln!(
            svg,
            r#"<image transform="{} scale({})" y="-{height}" width="{width}" height="{height}" opacity="0.75" image-rendering="pixelated" href="data:image/png;base64,{}"/>"#,
            frame.at(origin),
            resolution_m * frame.per_metre,
            BASE64_STANDARD.encode(png),
        )?,
        Err(error) => {
            eprintln!("warning: drawn without the map: {}", printable(&error.to_string()))
        }
    }
    for (trip, number) in trips.iter().zip(1..) {
        draw_trip(&mut svg, &frame, trip, number)?;
    }
    let bar_m = 10_f64.powf((200.0 / frame.per_metre).log10().floor());
    let (bar, y) = (bar_m * frame.per_metre, MAP_HEIGHT - 16.0);
    writeln!(svg, r##"<path d="M16 {y}h{bar:.1}" stroke="#1a2233" stroke-width="2"/>"##)?;
    writeln!(svg, r#"<text x="16" y="{}">{bar_m} m</text></svg>"#, y - 6.0)?;
    draw_captions(&mut svg, &trips)?;
    Ok(svg + "</svg>\n")
}

fn draw_trip(svg: &mut String, frame: &Frame, trip: &Trip, number: usize) -> std::fmt::Result {
    let dot = |[x, y]: &[f64; 2]| format!("M{}h0", frame.point(Pose::new(*x, *y, 0.0)));
    let dots = String::from_iter(trip.echoes.iter().map(dot));
    writeln!(svg, r#"<path d="{dots}" stroke="{ECHO}" stroke-width="3" stroke-linecap="round"/>"#)?;
    let points = Vec::from_iter(trip.track.iter().map(|pose| frame.point(*pose))).join(" ");
    let line = format!(r#"stroke="{TRACK}" stroke-width="3" stroke-linejoin="round""#);
    writeln!(svg, r#"<polyline points="{points}" fill="none" {line}/>"#)?;
    if let Some(start) = trip.start {
        writeln!(svg, r##"<circle transform="{}" r="6" fill="#fff" {line}/>"##, frame.at(start))?;
    }
    if let Some(goal) = trip.goal {
        let (colour, radius) = (trip.colour(), trip.tolerance_m().unwrap_or(0.0) * frame.per_metre);
        writeln!(
            svg,
            r#"<g transform="{}" stroke="{colour}" fill="{colour}"><circle r="{radius:.1}" fill-opacity="0.1" stroke-dasharray="4 4"/><path d="M-7 0H22M0 -7V7" stroke-width="2"/></g>
<text transform="translate({})" x="-20" y="-12" fill="{colour}" font-weight="bold">{number}</text>"#,
            frame.at(goal),
            frame.point(goal),
        )?;
    }
    if let Some(rest) = trip.rest {
        let arrow = format!(r##"d="M11 0L-8 8L-4 0L-8 -8Z" fill="{TRACK}" stroke="#fff""##);
        writeln!(svg, r#"<path transform="{}" {arrow}/>"#, frame.at(rest))?;
    }
    Ok(())
}

fn draw_captions(svg: &mut String, trips: &[Trip]) -> std::fmt::Result {
    let mut y = MAP_HEIGHT;
    let mut line = |style: &str, text: &str, lines_down: f64| {
        y += lines_down * LINE_HEIGHT;
        writeln!(svg, r#"<text x="16" y="{y}" {style}>{}</text>"#, escape(text))
    };
    let faint = r##"fill="#5a6478" font-size="12""##;
    let key = "Ring: start. Line: track. Cross and circle: goal and tolerance. \
               Arrow: measured at rest. Dots: laser. The map is today's.";
    line(faint, key, 1.2)?;
    for (trip, number) in trips.iter().zip(1..) {
        let [verdict, command, source] = trip.caption(number);
        line(&format!(r#"fill="{}" font-weight="bold""#, trip.colour()), &verdict, 1.5)?;
        line("", &command, 1.0)?;
        line(faint, &source, 1.0)?;
    }
    Ok(())
}

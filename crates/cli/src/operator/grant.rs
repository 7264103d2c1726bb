//! `rosclaw grant`: a standing approval from the command line.

use anyhow::{Result, bail};
use contracts::operator::{Area, Desk, Grant};
use contracts::{Caller, Timestamp};
use std::time::{Duration, SystemTime};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The caller's name, as `rosclaw ledger list` shows it
    #[arg(long, value_name = "NAME")]
    caller: String,
    /// The user that the caller runs as [default: yours]
    #[arg(long)]
    uid: Option<u32>,
    /// May be repeated [default: the only base]
    #[arg(long = "body", value_name = "ID")]
    bodies: Vec<String>,
    /// May be repeated
    #[arg(long = "capability", value_name = "ID", default_value = "nav2.navigate_to_pose")]
    capabilities: Vec<String>,
    /// Two opposite corners of the rectangle that the robot must stay in [default: anywhere]
    #[arg(long, value_name = "X,Y,X,Y", allow_hyphen_values = true, value_parser = parse_area)]
    area: Option<Area>,
    /// How many actions it covers
    #[arg(long, default_value_t = 100)]
    count: u32,
    /// How long it lasts, such as 30m or 8h
    #[arg(long = "for", value_name = "TIME", default_value = "8h", value_parser = parse_duration)]
    lasts: Duration,
}

fn parse_area(text: &str) -> Result<Area> {
    let numbers = text.split(',').map(|it| it.trim().parse()).collect::<Result<Vec<f64>, _>>()?;
    match numbers[..] {
        [x1, y1, x2, y2] if numbers.iter().all(|number| number.is_finite()) => {
            Ok(Area { min_x: x1.min(x2), min_y: y1.min(y2), max_x: x1.max(x2), max_y: y1.max(y2) })
        }
        _ => bail!("expected four numbers"),
    }
}

fn parse_duration(text: &str) -> Result<Duration> {
    let days_are_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
    Ok(text.parse::<jiff::Span>()?.to_duration(days_are_24_hours)?.try_into()?)
}

impl Args {
    pub fn into_grant(mut self, desk: &Desk) -> Result<Grant> {
        if self.bodies.is_empty() {
            self.bodies.push(super::usual_body(desk)?);
        }
        let uid = self.uid.unwrap_or(rustix::process::geteuid().as_raw());
        Ok(Grant {
            grant_id: format!("g-{}", &service::Token::random().expose()[..8]),
            caller: Caller { name: self.caller, uid },
            bodies: self.bodies,
            capabilities: self.capabilities,
            area: self.area,
            count: self.count,
            expires_at: Timestamp::from(SystemTime::now() + self.lasts),
        })
    }
}

pub fn describe(grant: &Grant) -> String {
    let Grant { grant_id, caller, count, expires_at, .. } = grant;
    let area = grant.area.map_or("anywhere".into(), |it| {
        format!("within x {} to {}, y {} to {}", it.min_x, it.max_x, it.min_y, it.max_y)
    });
    let (capabilities, bodies) = (grant.capabilities.join(", "), grant.bodies.join(", "));
    format!(
        "{grant_id}: {caller} may use {capabilities} on {bodies}, {area}, {count} more times until {expires_at}"
    )
}

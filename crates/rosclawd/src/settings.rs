//! `rosclaw.toml`: the operator's settings.

use crate::Args;
use anyhow::{Context, Result, bail, ensure};
use contracts::{Home, Measure, Mode};
use driver::Wiring;
use rosbridge::Endpoint;
use serde::Deserialize;
use std::{collections::BTreeMap, fs, io, net::SocketAddr, path::PathBuf};

/// What a new home starts with, and what a home without the file runs on.
pub const DEFAULT_SETTINGS: &str = include_str!("default-settings.toml");
const FORMAT: u32 = 1;
const ARM_BODY: &str = "ur5e";
const ARM_PACK: &str = "ur5e-sim";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    format: Option<u32>,
    #[serde(default)]
    pub daemon: DaemonSettings,
    #[serde(default)]
    pub bodies: BTreeMap<String, BodySettings>,
    /// What the command line put in place of the file's values.
    #[serde(skip)]
    pub options: Args,
    /// agentd's own table.
    #[serde(rename = "agent")]
    _agent: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct DaemonSettings {
    pub console: Option<SocketAddr>,
    /// Opens the console to the local network too.
    pub network: Option<http_server::NetworkSettings>,
    /// Users other than the daemon's own who may use the agents' socket.
    pub agent_uids: Vec<u32>,
    /// False keeps `rosclaw up` from adding the simulated arm where MuJoCo is installed.
    pub arm: Option<bool>,
    /// The most disk that episodes may take. The oldest go first.
    pub practice_max_mb: Option<std::num::NonZeroU32>,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BodySettings {
    pub names: Vec<String>,
    pub rosbridge: Option<String>,
    mode: Option<Mode>,
    pub map: Option<PathBuf>,
    packs: Option<Vec<String>>,
    pub radius_m: f64,
    pub rehearse: bool,
    pub limits: BTreeMap<String, f64>,
    pub tolerances: BTreeMap<String, BTreeMap<Measure, f64>>,
    pub ros: Wiring,
    /// The pack whose worker process runs this body, in place of a rosbridge.
    pub worker: Option<String>,
    pub readings: BTreeMap<String, pack::Source>,
}

impl Default for BodySettings {
    fn default() -> Self {
        let (names, rosbridge, mode, map, packs, rehearse, limits, tolerances, ros) =
            Default::default();
        Self {
            names,
            rosbridge,
            mode,
            map,
            packs,
            radius_m: 0.22,
            rehearse,
            limits,
            tolerances,
            ros,
            worker: None,
            readings: BTreeMap::new(),
        }
    }
}

impl Settings {
    pub fn load(home: &Home, args: &Args) -> Result<Self> {
        let path = home.settings();
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(DEFAULT_SETTINGS.into()),
            text => text,
        };
        let parsed = text.map_err(Into::into).and_then(|text| Self::parse(&text, home, args));
        parsed.with_context(|| path.display().to_string())
    }

    /// The bodies that are reached through a rosbridge: their own, or the built-in simulator's.
    pub fn bases(&self) -> impl Iterator<Item = (&String, &BodySettings)> {
        self.bodies.iter().filter(|(_, body)| body.worker.is_none())
    }

    fn parse(text: &str, home: &Home, args: &Args) -> Result<Self> {
        let mut settings: Self = service::parse_toml(text).map_err(anyhow::Error::msg)?;
        let format = settings.format.unwrap_or(FORMAT);
        ensure!(format == FORMAT, "format {format} is not known; expected {FORMAT}");
        if settings.bodies.is_empty() {
            settings.bodies = toml::from_str::<Self>(DEFAULT_SETTINGS)?.bodies;
        }
        ensure!(
            settings.bases().count() == 1 || (args.rosbridge.is_none() && args.mode.is_none()),
            "there are several bodies, so give each its rosbridge and mode here, not as options"
        );
        let map = args.map.as_ref().map(std::path::absolute).transpose()?;
        settings.options = Args { map, ..args.clone() };
        settings.daemon.console = args.console.or(settings.daemon.console);
        let wants_arm = !args.simulator.is_empty() && settings.daemon.arm != Some(false);
        if wants_arm && mujoco_worker::find_library(home.root()).is_some() {
            let names = ["机械臂", "arm"].map(String::from).into();
            let arm = BodySettings { names, worker: Some(ARM_PACK.into()), ..Default::default() };
            settings.bodies.entry(ARM_BODY.into()).or_insert(arm);
        }
        crate::robots::multiply(&mut settings.bodies, args.robots.unwrap_or(1))?;
        for (id, body) in &mut settings.bodies {
            body.resolve(id, home, args).with_context(|| format!("body {id:?}"))?;
        }
        Ok(settings)
    }
}

impl BodySettings {
    fn resolve(&mut self, id: &str, home: &Home, args: &Args) -> Result<()> {
        let plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        ensure!(
            (1..=64).contains(&id.len()) && id.chars().all(plain),
            "an id is 1 to 64 letters, digits, - or _; other names go in `names`"
        );
        if let Some(pack) = &self.worker {
            let is_alone = self.rosbridge.is_none() && self.map.is_none() && self.packs.is_none();
            ensure!(is_alone, "a body with a worker has no rosbridge, map or packs");
            self.packs = Some(vec![pack.clone()]);
            self.mode = self.mode.or(Some(Mode::Simulation));
            return Ok(());
        }
        let track_m = self.ros.wheel_track_m;
        ensure!(track_m > 0.0 && track_m <= 10.0, "wheel_track_m must be above 0 and at most 10");
        self.map = args.map.clone().or(self.map.take().map(|file| home.root().join(file)));
        if args.rosbridge.is_some() {
            // The file's mode was chosen for the file's robot, not for this one.
            (self.rosbridge, self.mode) = (args.rosbridge.clone(), None);
        }
        self.mode = args.mode.or(self.mode);
        match (&self.rosbridge, self.mode) {
            (Some(_), _) => self.endpoint().map(drop)?,
            (None, Some(mode)) if mode > Mode::Simulation => bail!("{mode} needs a rosbridge"),
            (None, mode) => {
                self.mode = mode.or(Some(Mode::Simulation));
                let mut simulators = args.simulator.iter().filter_map(|it| it.split_once('='));
                self.rosbridge = simulators.find(|(of, _)| *of == id).map(|(_, url)| url.into());
            }
        }
        Ok(())
    }

    pub fn mode(&self) -> Mode {
        self.mode.unwrap_or(Mode::Shadow)
    }

    pub fn packs(&self) -> Vec<String> {
        let bundled = if self.mode() > Mode::Simulation { "nav2-real" } else { "nav2-sim" };
        self.packs.clone().unwrap_or_else(|| vec![bundled.into()])
    }

    /// `None` for a body that is left unconnected.
    pub fn endpoint(&self) -> Result<Option<Endpoint>> {
        self.rosbridge.as_deref().map(str::parse).transpose().map_err(anyhow::Error::msg)
    }
}

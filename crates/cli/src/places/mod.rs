//! `rosclaw places`. It edits the file itself, so it needs no daemon; a running one takes up the edit.

mod import;

use crate::context::{Context, block_on, columns};
use anyhow::{Context as _, Result, ensure};
use contracts::Pose;
use places::Place;
use places::{Edit, Standpoint};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Args, Default)]
#[group(skip)]
struct Whose {
    /// The robot whose pose and map are meant [default: the first]
    #[arg(long, value_name = "ID")]
    body: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the places; the default
    List(Whose),
    /// Name the spot where the robot stands, or a pose
    #[command(visible_alias = "add")]
    Teach {
        name: String,
        /// The pose in the map frame, in metres and radians [default: where the robot stands]
        #[arg(long, value_name = "X,Y[,YAW]", allow_hyphen_values = true, value_parser = parse_pose)]
        at: Option<Pose>,
        /// Move the place that has this name, if there is one
        #[arg(long)]
        replace: bool,
        #[command(flatten)]
        whose: Whose,
    },
    /// Replace one of a place's names
    Rename { place: String, name: String },
    /// Give a place one more name
    Alias { place: String, name: String },
    /// Take one name from its place
    Unalias { name: String },
    /// Delete a place with all its names
    #[command(visible_alias = "remove", alias = "forget")]
    Delete { place: String },
    /// Say that places set on another map are right on the robot's present one
    Bind {
        #[arg(required_unless_present = "all")]
        places: Vec<String>,
        /// Every place
        #[arg(long, conflicts_with = "places")]
        all: bool,
        #[command(flatten)]
        whose: Whose,
    },
    /// Preview, then add, the places of a CSV file, waypoint YAML or a Nav2 dock database
    Import(import::Args),
}

pub fn run(args: Args, context: &Context) -> Result<bool> {
    let home = &context.home;
    ensure!(
        home.root().is_dir(),
        "there is no home at {}; `rosclaw up` makes one",
        home.root().display()
    );
    let nobody = Whose::default();
    let (verb, edit, whose) = match args.command.unwrap_or(Command::List(Whose::default())) {
        Command::List(whose) => return list(context, &whose),
        Command::Import(args) => return import::run(args, context),
        Command::Teach { name, at, replace, whose } => {
            ("Taught", Edit::Teach { name, pose: at, replace }, whose)
        }
        Command::Rename { place, name } => ("Renamed", Edit::Rename { place, name }, nobody),
        Command::Alias { place, name } => ("Now", Edit::Alias { place, name }, nobody),
        Command::Unalias { name } => ("Now", Edit::Unalias { name }, nobody),
        Command::Delete { place } => ("Deleted", Edit::Delete { place }, nobody),
        Command::Bind { mut places, all, whose } => {
            if all {
                places.extend(
                    places::first_seen::look(&context.home)?.into_iter().map(|place| place.id),
                );
            }
            ("Bound", Edit::Bind { places }, whose)
        }
    };
    let robot = match edit {
        Edit::Teach { pose: None, .. } => standpoint(context, whose.body.as_deref())?.context(
            "no robot is running; start it with `rosclaw up`, or give the pose with --at",
        )?,
        _ => standpoint(context, whose.body.as_deref())?.unwrap_or_default(),
    };
    let edited = places::edit(&home.places(), &edit, &robot)?;
    let line = |place: &Place| format!("{verb}: {} at {}\n", place.names.join(", "), place.pose);
    context.print(&edited, || edited.places.iter().map(line).collect())?;
    Ok(true)
}

fn list(context: &Context, whose: &Whose) -> Result<bool> {
    let (places, robot) =
        (places::first_seen::look(&context.home)?, standpoint(context, whose.body.as_deref())?);
    let map = robot.and_then(|robot| robot.map);
    let row = |place: &Place| {
        let elsewhere = map.as_ref().is_some_and(|map| !place.holds_on(&map.digest));
        let note = if elsewhere { "set on another map" } else { "" };
        let [x, y, yaw] = numbers(place.pose);
        [place.id.clone(), place.names.join(", "), x, y, yaw, note.into()]
    };
    let listed = agentd::api::PlaceList { places: places.into(), problem: None };
    context.print(&listed, || {
        columns(["ID", "NAMES", "X", "Y", "YAW", ""], listed.places.iter().map(row))
    })?;
    Ok(true)
}

fn numbers(Pose { x, y, yaw }: Pose) -> [String; 3] {
    [x, y, yaw].map(|number| format!("{number:.3}"))
}

/// `None` where no rosclawd runs.
fn standpoint(context: &Context, body_id: Option<&str>) -> Result<Option<Standpoint>> {
    let status =
        block_on(async { Ok(client::Client::new(&context.home, "places")?.status().await) })?;
    let bodies = match status {
        Err(client::Error::Unreachable { .. }) => return Ok(None),
        status => status?.bodies,
    };
    let body = bodies.iter().find(|body| body_id.is_none_or(|id| id == body.body_id));
    let body =
        body.with_context(|| format!("there is no body {:?}", body_id.unwrap_or_default()))?;
    Ok(Some(body.into()))
}

fn parse_pose(text: &str) -> Result<Pose, &'static str> {
    let numbers: Result<Vec<f64>, _> = text.split(',').map(|part| part.trim().parse()).collect();
    match numbers.as_deref() {
        Ok(&[x, y]) => Ok(Pose::new(x, y, 0.0)),
        Ok(&[x, y, yaw]) => Ok(Pose::new(x, y, yaw)),
        _ => Err("expected two or three numbers, as in -2.0,-0.5,1.57"),
    }
}

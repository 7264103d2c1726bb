//! `rosclaw review …`: what the robot could learn, through the running agentd.

use crate::audit::local_time;
use crate::context::{Context, block_on, columns};
use agentd::Remote;
use agentd::lessons::{Change, Decision, Deed, Item};
use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the sentences and suggestions that wait for a decision; the default
    List,
    /// Learn one, if the evaluation set still passes
    Accept {
        /// Its id, or the sentence itself
        item: String,
        /// What it means: a command such as "go to the kitchen", or for a name its place
        #[arg(long = "as", value_name = "TEXT")]
        means: Option<String>,
        /// Only make it an example for the model
        #[arg(long)]
        example: bool,
    },
    /// Take one off the list
    Dismiss { item: String },
    /// List every decision, with its version
    History,
    /// Take back the decision with this version
    Undo { version: usize },
}

pub fn run(args: Args, context: &Context) -> Result<bool> {
    let agentd = Remote::find(&context.home)?;
    let decision = match args.command.unwrap_or(Command::List) {
        Command::List => {
            let headings = ["ID", "WHY", "TIMES", "WHAT", "WOULD MEAN"];
            let listed = context.print_each(&block_on(agentd.review())?.items, |all| {
                columns(headings, all.iter().map(item))
            });
            return listed.map(|()| true);
        }
        Command::History => {
            let headings = ["VERSION", "WHEN", "DECISION", "WHAT"];
            let listed = context.print_each(&block_on(agentd.review())?.changes, |all| {
                columns(headings, all.iter().map(change))
            });
            return listed.map(|()| true);
        }
        Command::Accept { item, means, example } => Decision::Accept { item, means, example },
        Command::Dismiss { item } => Decision::Dismiss { item },
        Command::Undo { version } => Decision::Undo { version },
    };
    let made = block_on(agentd.decide(&decision))?;
    let [version, _, deed, summary] = change(&made);
    context.print(&made, || format!("Version {version}, {deed}: {summary}")).map(|()| true)
}

fn item(item: &Item) -> [String; 5] {
    let (why, meaning) = (format!("{:?}", item.origin).to_lowercase(), item.meaning.clone());
    let meaning = meaning.unwrap_or_else(|| "(give it with --as)".into());
    [item.id.clone(), why, item.count.to_string(), item.text.clone(), meaning]
}

fn change(change: &Change) -> [String; 4] {
    let deed = match change.deed {
        Deed::Accept { .. } => "accepted".into(),
        Deed::Dismiss { .. } => "dismissed".into(),
        Deed::Undo { of } => format!("undid {of}"),
    };
    [change.version.to_string(), local_time(change.at, "%F %T"), deed, change.summary.clone()]
}

//! Instant actions.

use super::Vehicle;
use super::journal::{Status, Task, digest};
use super::report::Error;
use crate::order::{self, Action, InstantActions};

pub const CANCEL_ORDER: &str = "cancelOrder";
const START_PAUSE: &str = "startPause";
/// How many ended instant actions the state goes on listing.
const MAX_ENDED: usize = 64;

impl Vehicle {
    pub fn handle_instant_actions(&mut self, message: &[u8]) {
        self.owes_state = true;
        // Some masters give every pause the same actionId, so only the header tells a new one from
        // a repeat. A late repeat must not end a later pause, or cancel a later order.
        let digest = digest(message);
        if self.journal.seen.contains(&digest) {
            return;
        }
        let read = order::read::<InstantActions>(message, self.address());
        let actions = match read.and_then(|it| order::check_actions(&it.actions).map(|()| it)) {
            Ok(message) => message.actions,
            Err(cause) => return self.journal.warn(Error::malformed("instantActions", &cause)),
        };
        for (index, action) in actions.into_iter().enumerate() {
            self.begin(action, format!("{digest}.{index}"));
        }
        self.journal.remember(digest);
        let has_ended = |task: &Task| task.node.is_none() && !task.is_open();
        let tasks = &mut self.journal.tasks;
        let excess = tasks.iter().filter(|task| has_ended(task)).count().saturating_sub(MAX_ENDED);
        tasks.extract_if(.., |task| has_ended(task)).take(excess).for_each(drop);
    }

    fn begin(&mut self, action: Action, key: String) {
        let has_order = self.journal.has_work();
        let is_it = |task: &Task| task.node.is_none() && task.action == action;
        if let Some(earlier) = self.journal.tasks.iter().position(is_it) {
            let task = &self.journal.tasks[earlier];
            if task.is_open() || (action.action_type == CANCEL_ORDER && !has_order) {
                return;
            }
            self.journal.tasks.remove(earlier);
        }
        let (status, result) = match self.obey(&action) {
            Ok(status) => (status, String::new()),
            Err(error) => {
                let result = error.error_description.clone();
                self.journal.warn(error.about("actionId", &action.action_id));
                (Status::Failed, result)
            }
        };
        self.journal.tasks.push(Task { action, node: None, key, status, result });
    }

    fn obey(&mut self, action: &Action) -> Result<Status, Error> {
        let refuse = |why: &str| Error::warning("instantActionError", why);
        let journal = &mut self.journal;
        match action.action_type.as_str() {
            CANCEL_ORDER if !journal.has_work() => {
                return Err(Error::warning("noOrderToCancel", "There is no order to cancel."));
            }
            CANCEL_ORDER => {
                journal.was_cancelled = true;
                return Ok(Status::Running);
            }
            START_PAUSE => {
                journal.paused = true;
                return Ok(Status::Running);
            }
            "stopPause" => {
                (journal.paused, journal.held) = (false, None);
                for task in journal.tasks.iter_mut().filter(|it| it.is_running(START_PAUSE)) {
                    task.end(Status::Failed, "stopPause came before the robot was at rest.");
                }
            }
            "stateRequest" => {}
            "factsheetRequest" => self.owes_factsheet = true,
            other => {
                self.check_drivable().map_err(|why| refuse(&why))?;
                if self.capability_for(other).is_none() {
                    return Err(refuse(&format!("The vehicle cannot do {other}.")));
                }
                let driving = self.journal.legs.front().is_some_and(|leg| leg.node.released);
                if driving || self.due_task().is_some() {
                    return Err(refuse(&format!("{other} must wait until the vehicle is idle.")));
                }
                return Ok(Status::Waiting);
            }
        }
        Ok(Status::Finished)
    }

    /// Ends the actions that were waiting for the robot to stand.
    pub(super) fn finish_at_rest(&mut self) {
        let journal = &mut self.journal;
        let cancelling = journal.is_cancelling();
        for task in journal.tasks.iter_mut().filter(|task| task.is_open()) {
            if task.is_running(START_PAUSE) || task.is_running(CANCEL_ORDER) {
                task.end(Status::Finished, "");
            } else if cancelling {
                task.end(Status::Failed, "The order was cancelled.");
            }
        }
        if cancelling {
            journal.legs.clear();
            (journal.held, journal.failed, self.retry) = (None, None, None);
        }
    }
}

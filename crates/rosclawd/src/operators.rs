//! Who the operators are, and how one proves it.

use anyhow::{Context, Result, ensure};
use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use axum::http::HeaderMap;
use contracts::operator::Login;
use contracts::{Home, Problem, code};
use serde::{Deserialize, Serialize};
use service::Token;
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, io};

const FORMAT: u32 = 1;
const MIN_PASSPHRASE_CHARS: usize = 10;
const SESSION_LASTS: Duration = Duration::from_secs(8 * 3600);
const MAX_SESSIONS: usize = 256;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// The operator of a home that has never been in REAL, who needs only to be able to read it.
const LOCAL_OPERATOR: &str = "local";

/// `daemon/operators.toml`: each operator's Argon2id hash.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Roster {
    format: u32,
    operators: BTreeMap<String, String>,
}

impl Roster {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.operators();
        let roster: Self = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Self { format: FORMAT, operators: BTreeMap::new() }
            }
            // The parser's own message would quote a hash.
            text => toml::from_str(&text.with_context(|| path.display().to_string())?)
                .ok()
                .with_context(|| format!("{} is damaged", path.display()))?,
        };
        ensure!(roster.format == FORMAT, "{}: unknown format {}", path.display(), roster.format);
        Ok(roster)
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        service::private_dir(&home.daemon())?;
        Ok(service::write_private(&home.operators(), toml::to_string(self)?.as_bytes())?)
    }

    pub fn names(&self) -> Vec<&str> {
        self.operators.keys().map(String::as_str).collect()
    }

    pub fn set(&mut self, name: &str, passphrase: &str) -> Result<()> {
        ensure!(
            (1..=64).contains(&name.len())
                && name != LOCAL_OPERATOR
                && !name.contains(char::is_control),
            "an operator's name has 1 to 64 bytes, and is not {LOCAL_OPERATOR:?}"
        );
        ensure!(
            passphrase.chars().count() >= MIN_PASSPHRASE_CHARS,
            "a passphrase needs at least {MIN_PASSPHRASE_CHARS} characters"
        );
        let hash =
            Argon2::default().hash_password(passphrase.as_bytes()).map_err(anyhow::Error::msg)?;
        self.operators.insert(name.into(), hash.to_string());
        Ok(())
    }

    pub fn remove(&mut self, name: &str) -> Result<()> {
        self.operators
            .remove(name)
            .map(drop)
            .with_context(|| format!("there is no operator {name:?}"))
    }

    pub fn check(&self, login: &Login) -> Result<(), Problem> {
        let matches = |hash: &String| {
            Argon2::default().verify_password(login.passphrase.as_bytes(), hash.as_str()).is_ok()
        };
        if self.operators.get(&login.name).is_some_and(matches) {
            return Ok(());
        }
        Err(code::UNAUTHORIZED.because(match self.operators.is_empty() {
            true => "rosclawd knows no operator. Run `rosclaw operator add NAME`, then restart it.",
            false => "Wrong name or passphrase.",
        }))
    }
}

pub(crate) struct Operators {
    /// Read once, at the start: a change to the file gains nothing while the daemon is armed.
    roster: Arc<Roster>,
    local: Option<Token>,
    sessions: Mutex<VecDeque<(Token, String, Instant)>>,
    one_login_at_a_time: tokio::sync::Mutex<()>,
}

impl Operators {
    /// A file that any of the user's programs could read is a credential only while no hardware
    /// has moved, and only until an operator is named.
    pub fn load(home: &Home, never_real: bool) -> Result<Self> {
        let roster = Arc::new(Roster::load(home)?);
        let _ = fs::remove_file(home.operator_token());
        let wanted = never_real && roster.operators.is_empty();
        // A full disk must not keep rosclawd from starting, and stopping the robots.
        let keep = || {
            Token::kept_in(&home.operator_token())
                .inspect_err(|error| tracing::warn!("no operator token until a restart: {error}"))
        };
        let local = wanted.then(keep).and_then(Result::ok);
        let (sessions, one_login_at_a_time) = Default::default();
        Ok(Self { roster, local, sessions, one_login_at_a_time })
    }

    pub async fn log_in(self: Arc<Self>, login: Login) -> Result<Token, Problem> {
        // In a task of its own, so that hanging up does not skip the pause.
        let attempt = tokio::spawn(async move {
            let _turn = self.one_login_at_a_time.lock().await;
            let (roster, name) = (self.roster.clone(), login.name.clone());
            let checked = tokio::task::spawn_blocking(move || roster.check(&login)).await;
            if let Err(problem) = checked.map_err(crate::core::shutting_down)? {
                tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
                return Err(problem);
            }
            let token = Token::random();
            let mut sessions = self.sessions.lock().expect("a panic ends the process");
            sessions.push_front((token.clone(), name, Instant::now() + SESSION_LASTS));
            sessions.truncate(MAX_SESSIONS);
            Ok(token)
        });
        attempt.await.map_err(crate::core::shutting_down)?
    }

    pub fn local_token(&self) -> Option<&Token> {
        self.local.as_ref()
    }

    pub fn log_out(&self, headers: &HeaderMap) {
        let mut sessions = self.sessions.lock().expect("a panic ends the process");
        sessions.retain(|(token, ..)| !token.is_in(headers));
    }

    /// The name of the operator whose token these headers carry.
    pub fn identify(&self, headers: &HeaderMap) -> Result<String, Problem> {
        if self.local.as_ref().is_some_and(|token| token.is_in(headers)) {
            return Ok(LOCAL_OPERATOR.into());
        }
        let sessions = self.sessions.lock().expect("a panic ends the process");
        let mut live = sessions.iter().filter(|(.., ends)| Instant::now() < *ends);
        let name = live.find(|(token, ..)| token.is_in(headers)).map(|(_, name, _)| name.clone());
        name.ok_or_else(|| {
            code::UNAUTHORIZED.because("Only an operator may do this. Log in first.")
        })
    }
}

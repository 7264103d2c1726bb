//! How a command proves that the operator runs it.

use anyhow::{Context, Result, bail};
use client::OperatorClient;
use contracts::{Home, operator::Login};
use rosclawd::operators::Roster;
use std::{fs, io};

#[derive(clap::Args)]
#[group(skip)]
pub struct Credential {
    /// The operator's name [default: the only operator]
    #[arg(long = "as", value_name = "NAME", global = true)]
    name: Option<String>,
    /// Read passphrases from standard input, one a line, in place of the terminal
    #[arg(long, global = true)]
    passphrase_stdin: bool,
}

impl Credential {
    pub fn ask(&self, prompt: &str) -> Result<String> {
        if self.passphrase_stdin {
            return Ok(io::stdin()
                .lines()
                .next()
                .context("standard input has no passphrase")??);
        }
        rpassword::prompt_password(prompt)
            .context("there is no terminal to ask for the passphrase; see --passphrase-stdin")
    }

    /// Twice at a terminal, where a slip cannot be seen.
    pub fn ask_new(&self, name: &str) -> Result<String> {
        let passphrase = self.ask(&format!("New passphrase for {name}: "))?;
        if !self.passphrase_stdin && passphrase != self.ask("Once more: ")? {
            bail!("the passphrases differ");
        }
        Ok(passphrase)
    }

    pub fn login(&self, roster: &Roster) -> Result<Login> {
        let name = match (&self.name, &roster.names()[..]) {
            (_, []) => bail!(
                "this home has been in REAL, so it needs an operator: `rosclaw operator add NAME`"
            ),
            (Some(name), _) => name.clone(),
            (None, [only]) => (*only).to_owned(),
            (None, names) => bail!("say which operator with --as: {}", names.join(", ")),
        };
        Ok(Login { passphrase: self.ask(&format!("Passphrase for {name}: "))?, name })
    }

    pub async fn connect(&self, home: &Home) -> Result<OperatorClient> {
        let roster = Roster::load(home)?;
        if let Some(token) = local_token(home) {
            return Ok(OperatorClient::with_token(home, token)?);
        }
        // With no daemon, that is the thing to say, before any question.
        client::Client::new(home, "cli")?.status().await?;
        Ok(OperatorClient::log_in(home, &self.login(&roster)?).await?)
    }
}

/// rosclawd leaves one only in a home that names no operator and has never been in REAL.
pub fn local_token(home: &Home) -> Option<String> {
    fs::read_to_string(home.operator_token()).ok()
}

//! The `[agent]` table of `rosclaw.toml`. The other tables are rosclawd's.

use anyhow::{Context, Result, ensure};
use contracts::Home;
use serde::Deserialize;
use std::{fs, io, time::Duration};

const MAX_TRIES: usize = 3;
const MAX_WAIT_S: f64 = 600.0;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Named points for an arm, in place of the built-in ones.
    #[serde(default)]
    pub(crate) targets: crate::targets::Targets,
    /// Tried in order.
    #[serde(default)]
    pub(crate) models: Vec<ModelSettings>,
    /// The transcription server.
    pub(crate) voice: Option<ModelSettings>,
    /// Opens the page to the local network too.
    pub(crate) network: Option<http_server::NetworkSettings>,
    /// False starts no learner, and keeps the memory out of chat and the page.
    learning: Option<bool>,
    #[serde(default)]
    pub(crate) recovery: Recovery,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Recovery {
    /// How often one step is tried again, at most.
    pub tries: usize,
    /// Before the first retry that waits. A second waits three times as long.
    wait_s: f64,
}

impl Default for Recovery {
    fn default() -> Self {
        Self { tries: MAX_TRIES, wait_s: 5.0 }
    }
}

impl Recovery {
    pub fn wait(self) -> Duration {
        Duration::from_secs_f64(self.wait_s)
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelSettings {
    /// The API's base, such as `http://127.0.0.1:11434/v1`.
    pub url: String,
    pub model: String,
    /// The environment variable that holds the key.
    pub api_key_env: Option<String>,
    pub timeout_s: Option<f64>,
}

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    agent: Settings,
}

impl Settings {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.settings();
        match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            text => text
                .map_err(anyhow::Error::from)
                .and_then(|text| Self::parse(&text))
                .with_context(|| format!("cannot use {}", path.display())),
        }
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        let file: File = toml::from_str(text).map_err(|mut error| {
            let line = error.span().map_or(0, |span| text[..span.start].matches('\n').count());
            // The quoted line could hold a key that was put there by mistake.
            error.set_input(None);
            anyhow::anyhow!("line {}: {}", line + 1, error.message())
        })?;
        let Recovery { tries, wait_s } = file.agent.recovery;
        ensure!(
            tries <= MAX_TRIES,
            "[agent.recovery] tries is {tries}; it may be 0 to {MAX_TRIES}"
        );
        ensure!(
            (0.0..=MAX_WAIT_S).contains(&wait_s),
            "[agent.recovery] wait_s is {wait_s}; it may be 0 to {MAX_WAIT_S}"
        );
        Ok(file.agent)
    }

    pub fn learns(&self) -> bool {
        self.learning != Some(false)
    }
}

#[cfg(test)]
mod tests {
    use super::Settings;

    #[test]
    fn reads_its_own_table_however_it_was_saved() {
        let text = "\u{feff}[bodies.x]\r\nmode = 1\r\n[[agent.models]]\r\nurl = 'u'\r\nmodel = 'm'";
        assert_eq!(Settings::parse(text).unwrap().models[0].model, "m");
        assert!(Settings::parse("").unwrap().models.is_empty());
    }

    #[test]
    fn names_an_unknown_key_without_showing_its_value() {
        let error = Settings::parse("[[agent.models]]\napi_key = 'sk-1'").unwrap_err().to_string();
        assert!(error.contains("line 2") && error.contains("`api_key`"), "{error}");
        assert!(!error.contains("sk-1"), "{error}");
    }
}

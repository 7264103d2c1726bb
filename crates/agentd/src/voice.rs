//! Speech to words, by a server with OpenAI's `POST /audio/transcriptions`.

use crate::agent::Agent;
use crate::api::{ChatRequest, Heard, Source};
use crate::model::endpoint::{connect, read_answer};
use crate::places::Site;
use crate::settings::ModelSettings;
use anyhow::{Context, Result};
use contracts::{Problem, code};
use language::{Lang, Reading};
use reqwest::multipart::{Form, Part};
use std::sync::Arc;
use tokio::sync::Semaphore;

/// Whisper keeps the last 224 tokens of a hint, and a Chinese character of 3 bytes can take 2.
const MAX_HINT_BYTES: usize = 330;
const MAX_AT_ONCE: usize = 4;

pub struct Voice {
    pub model: String,
    pub url: reqwest::Url,
    http: reqwest::Client,
    room: Semaphore,
}

impl Voice {
    /// Reads keys and certificates, so it comes before confinement.
    pub fn new(settings: &ModelSettings) -> Result<Self> {
        let (url, http) = connect(settings, "/audio/transcriptions").context("[agent.voice]")?;
        Ok(Self { model: settings.model.clone(), url, http, room: Semaphore::new(MAX_AT_ONCE) })
    }

    async fn transcribe(&self, wav: Vec<u8>, lang: Lang, hint: String) -> Result<String> {
        let form = Form::new()
            .part("file", Part::bytes(wav).file_name("speech.wav").mime_str("audio/wav")?)
            .text("model", self.model.clone())
            .text("language", if lang == Lang::Zh { "zh" } else { "en" })
            .text("prompt", hint)
            .text("response_format", "json");
        let sent = self.http.post(self.url.clone()).multipart(form).send().await;
        let answer = read_answer(sent.map_err(reqwest::Error::without_url)?).await?;
        let text = answer["text"].as_str().context("the answer has no `text`")?;
        Ok(Vec::from_iter(text.split_whitespace()).join(" "))
    }
}

/// Takes what was said as a message, unless a stop or another command came while it was transcribed.
pub async fn hear(
    agent: &Arc<Agent>,
    wav: Vec<u8>,
    lang: Lang,
    body_id: Option<String>,
) -> Result<Heard, Problem> {
    let voice = agent.voice.as_ref().ok_or_else(|| {
        code::NOT_FOUND.because("voice is not set up: rosclaw.toml has no [agent.voice]")
    })?;
    if !wav.starts_with(b"RIFF") {
        return Err(code::BAD_REQUEST.because("the recording must be a WAV file"));
    }
    let body = agent.body(body_id.as_deref())?;
    let _turn = voice.room.try_acquire().map_err(|_| {
        code::OVERLOADED.because(format!("{MAX_AT_ONCE} recordings are being transcribed"))
    })?;
    // The words may name any body.
    let voided = Vec::from_iter(agent.bodies().iter().map(|body| body.voided.subscribe()));
    let heard = voice.transcribe(wav, lang, hint(&agent.site(), lang)).await.map_err(|error| {
        code::TRANSCRIPTION_FAILED.because(format!("The transcription server failed: {error:#}."))
    })?;
    let overtaken = voided.iter().any(|voided| voided.has_changed().unwrap_or(true));
    let reading = agent.site().grammar.understand(&heard, &body.state().context);
    if heard.is_empty() || (overtaken && !matches!(reading, Reading::Stop { .. })) {
        return Ok(Heard { heard, card_id: None });
    }
    let request = ChatRequest { text: heard.clone(), body_id, ..ChatRequest::default() };
    let card_id = crate::chat::accept(agent, request, Source::Voice)?.borrow().id.clone();
    Ok(Heard { heard, card_id: Some(card_id) })
}

/// Names alone: Whisper may repeat its hint for a noise, and a list of names moves nothing.
fn hint(site: &Site, lang: Lang) -> String {
    let comma = if lang == Lang::Zh { "，" } else { ", " };
    let mut hint = String::new();
    for name in site.places.iter().map(|place| site.name(&place.id, lang)) {
        if hint.len() + name.len() <= MAX_HINT_BYTES {
            hint.extend([name, comma]);
        }
    }
    hint.trim_end_matches(comma).into()
}

//! One action's MCAP file: its track while it runs, then the observation and the receipt.

use contracts::{Observation, Receipt, Sample, Timestamp, sha256_hex};
use mcap::records::MessageHeader;
use serde::Serialize;
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

/// The MCAP profile, which carries the format's version.
const PROFILE: &str = "rosclaw.episode.v1";
const TRACK: &str = "/track";
const OBSERVATION: &str = "/observation";
const RECEIPT: &str = "/receipt";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Mcap(#[from] mcap::McapError),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("the episode's hash is not the one in the ledger")]
    Altered,
    #[error("the episode lacks its observation or its receipt")]
    Incomplete,
}

/// Named by a hash, since an action id is any text.
fn file_of(sessions: &Path, action_id: &str) -> PathBuf {
    sessions.join(&sha256_hex(action_id.as_bytes())[..32]).join("episode.mcap")
}

pub struct EpisodeWriter {
    path: PathBuf,
    writer: mcap::Writer<BufWriter<File>>,
    sequence: u32,
}

impl EpisodeWriter {
    pub fn create(sessions: &Path, action_id: &str) -> Result<Self, Error> {
        let path = file_of(sessions, action_id);
        fs::create_dir_all(path.parent().unwrap_or(sessions))?;
        let options = mcap::WriteOptions::new().profile(PROFILE).compression(None);
        Ok(Self {
            writer: options.create(BufWriter::new(File::create(&path)?))?,
            path,
            sequence: 0,
        })
    }

    pub fn sample(&mut self, at: Timestamp, sample: &Sample) -> Result<(), Error> {
        self.write(TRACK, at, sample)
    }

    pub fn observation(&mut self, at: Timestamp, observation: &Observation) -> Result<(), Error> {
        self.write(OBSERVATION, at, observation)
    }

    /// Returns the SHA-256 of the file, once that is durable.
    pub fn finish(mut self, receipt: &Receipt) -> Result<String, Error> {
        self.write(RECEIPT, receipt.finished_at, receipt)?;
        self.writer.finish()?;
        self.writer.into_inner().into_inner().map_err(io::Error::from)?.sync_all()?;
        Ok(sha256_hex(&fs::read(self.path)?))
    }

    fn write(&mut self, topic: &str, at: Timestamp, message: &impl Serialize) -> Result<(), Error> {
        let schema = self.writer.add_schema(&topic[1..], "jsonschema", br#"{"type":"object"}"#)?;
        let channel_id = self.writer.add_channel(schema, topic, "json", &Default::default())?;
        let time_ns = at.0.unsigned_abs() * 1_000_000;
        self.sequence += 1;
        let header = MessageHeader {
            channel_id,
            sequence: self.sequence,
            log_time: time_ns,
            publish_time: time_ns,
        };
        Ok(self.writer.write_to_known_channel(&header, &serde_json::to_vec(message)?)?)
    }
}

pub struct Episode {
    pub track: Vec<Sample>,
    pub observation: Observation,
    pub receipt: Receipt,
}

impl Episode {
    /// `sha256` is the hash that the ledger holds for this action's episode.
    pub fn read(sessions: &Path, action_id: &str, sha256: &str) -> Result<Self, Error> {
        let bytes = fs::read(file_of(sessions, action_id))?;
        if sha256_hex(&bytes) != sha256 {
            return Err(Error::Altered);
        }
        let (mut track, mut observation, mut receipt) = (Vec::new(), None, None);
        for message in mcap::MessageStream::new(&bytes)? {
            let message = message?;
            match message.channel.topic.as_str() {
                TRACK => track.push(serde_json::from_slice(&message.data)?),
                OBSERVATION => observation = Some(serde_json::from_slice(&message.data)?),
                RECEIPT => receipt = Some(serde_json::from_slice(&message.data)?),
                _ => {}
            }
        }
        let (observation, receipt) = observation.zip(receipt).ok_or(Error::Incomplete)?;
        Ok(Self { track, observation, receipt })
    }
}

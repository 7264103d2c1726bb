//! Records one action: its track while it runs, then the observation and the receipt.

use crate::channels::{self, OBSERVATION, POSE, RECEIPT, SALVAGED, TRACK};
use crate::{EPISODE_FILE, Error, MANIFEST_FILE, Manifest, folder_of};
use contracts::{Observation, Receipt, Sample, Timestamp, sha256_hex};
use mcap::{read::Options, records::MessageHeader};
use serde::Serialize;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// The MCAP profile, which carries the format's version.
const PROFILE: &str = "rosclaw.episode.v1";
/// A crash loses no more of the track than this.
const SAMPLES_PER_CHUNK: usize = 20;

pub struct EpisodeWriter {
    folder: PathBuf,
    writer: mcap::Writer<BufWriter<File>>,
    channels: HashMap<&'static str, u16>,
    sequence: u32,
    samples: usize,
    salvaged: bool,
}

impl EpisodeWriter {
    pub fn create(sessions: &Path, action_id: &str) -> Result<Self, Error> {
        let folder = folder_of(sessions, action_id);
        fs::create_dir_all(&folder)?;
        let options = mcap::WriteOptions::new().profile(PROFILE).compression(None);
        let writer = options.create(BufWriter::new(File::create(folder.join(EPISODE_FILE))?))?;
        let channels = HashMap::new();
        Ok(Self { folder, writer, channels, sequence: 0, samples: 0, salvaged: false })
    }

    /// Starts again from the track that an earlier run left. Nothing vouches for that file, so its
    /// observation is not taken over, and the episode cannot be replayed.
    pub fn salvage(sessions: &Path, action_id: &str) -> Result<Self, Error> {
        let left = fs::read(folder_of(sessions, action_id).join(EPISODE_FILE)).unwrap_or_default();
        let mut episode = Self { salvaged: true, ..Self::create(sessions, action_id)? };
        let messages = mcap::MessageStream::new_with_options(&left, Options::IgnoreEndMagic.into());
        for message in messages.into_iter().flatten().map_while(Result::ok) {
            if message.channel.topic == TRACK
                && let Ok(sample) = serde_json::from_slice(&message.data)
            {
                episode.sample(Timestamp((message.log_time / 1_000_000) as i64), &sample)?;
            }
        }
        Ok(episode)
    }

    pub fn sample(&mut self, at: Timestamp, sample: &Sample) -> Result<(), Error> {
        self.write(TRACK, at, sample)?;
        self.samples += 1;
        if let Some(pose) = sample.pose {
            self.write(POSE, at, &channels::pose_in_frame(at, pose))?;
        }
        if self.samples.is_multiple_of(SAMPLES_PER_CHUNK) {
            self.writer.flush()?;
        }
        Ok(())
    }

    pub fn observation(&mut self, at: Timestamp, observation: &Observation) -> Result<(), Error> {
        self.write(OBSERVATION, at, observation)
    }

    /// Returns once both files are durable.
    pub fn finish(mut self, receipt: &Receipt) -> Result<Manifest, Error> {
        if self.salvaged {
            let note = serde_json::json!({"samples": self.samples});
            self.write(SALVAGED, receipt.finished_at, &note)?;
        }
        self.write(RECEIPT, receipt.finished_at, receipt)?;
        self.writer.finish()?;
        self.writer.into_inner().into_inner().map_err(io::Error::from)?.sync_all()?;
        let sha256 = sha256_hex(&fs::read(self.folder.join(EPISODE_FILE))?);
        let manifest = Manifest::new(receipt, self.samples, self.salvaged, sha256);
        let mut file = File::create(self.folder.join(MANIFEST_FILE))?;
        file.write_all((serde_json::to_string_pretty(&manifest)? + "\n").as_bytes())?;
        file.sync_all()?;
        Ok(manifest)
    }

    fn write(
        &mut self,
        topic: &'static str,
        at: Timestamp,
        message: &impl Serialize,
    ) -> Result<(), Error> {
        let time_ns = at.0.unsigned_abs() * 1_000_000;
        self.sequence += 1;
        let header = MessageHeader {
            channel_id: self.channel(topic)?,
            sequence: self.sequence,
            log_time: time_ns,
            publish_time: time_ns,
        };
        Ok(self.writer.write_to_known_channel(&header, &serde_json::to_vec(message)?)?)
    }

    fn channel(&mut self, topic: &'static str) -> Result<u16, Error> {
        if let Some(id) = self.channels.get(topic) {
            return Ok(*id);
        }
        let (name, schema) = channels::schema(topic);
        let schema = self.writer.add_schema(name, "jsonschema", schema.to_string().as_bytes())?;
        let id = self.writer.add_channel(schema, topic, "json", &Default::default())?;
        self.channels.insert(topic, id);
        Ok(id)
    }
}

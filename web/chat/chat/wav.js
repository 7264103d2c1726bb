// A recording as 16 kHz mono WAV, which every transcription server reads.

const RATE_HZ = 16_000;
const HEADER_BYTES = 44;
/** Whisper makes up words for silence, so a recording must reach this level. */
const AUDIBLE = 0.01;
const SHORTEST_S = 0.25;

/**
 * `null` for a recording with nothing in it.
 * @param {Blob} recording In whichever format the browser records.
 */
export async function toWav(recording) {
  const decoder = new OfflineAudioContext(1, 1, RATE_HZ);
  const audio = await decoder.decodeAudioData(await recording.arrayBuffer()).catch(() => null);
  const samples = audio?.getChannelData(0) ?? new Float32Array();
  if (samples.length < SHORTEST_S * RATE_HZ || !samples.some((it) => it > AUDIBLE)) return null;
  const pcm = Int16Array.from(samples, (sample) => Math.max(-1, Math.min(1, sample)) * 0x7fff);
  /** @param {number[]} values */
  const words = (...values) => Uint32Array.from(values);
  const [pcmMono, twoBytesOf16Bits] = [0x0001_0001, 0x0010_0002];
  const format = words(16, pcmMono, RATE_HZ, 2 * RATE_HZ, twoBytesOf16Bits);
  const size = pcm.byteLength;
  const parts = [
    "RIFF",
    words(HEADER_BYTES - 8 + size),
    "WAVEfmt ",
    format,
    "data",
    words(size),
    pcm,
  ];
  return new Blob(parts, { type: "audio/wav" });
}

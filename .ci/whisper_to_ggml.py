"""Rewrites a Whisper model from Hugging Face in whisper.cpp's format. Usage: FOLDER OUTPUT"""

import json
import struct
import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

MAGIC = 0x67676D6C
SHAPE = """vocab_size max_source_positions d_model encoder_attention_heads encoder_layers
max_target_positions d_model decoder_attention_heads decoder_layers num_mel_bins"""
# Applied in this order.
RENAMES = """model.= layers=blocks
self_attn_layer_norm=attn_ln encoder_attn_layer_norm=cross_attn_ln
final_layer_norm=mlp_ln self_attn=attn encoder_attn=cross_attn q_proj=query k_proj=key v_proj=value
out_proj=out fc1=mlp.0 fc2=mlp.2 encoder.layer_norm=encoder.ln_post decoder.layer_norm=decoder.ln
embed_positions.weight=positional_embedding embed_tokens=token_embedding"""


def integers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def mel_filters(bands: int) -> bytes:
    """Slaney's scale, linear up to 1 kHz, over the 201 bins of 400 samples at 16 kHz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(8) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    bins = np.linspace(0, 8000, 201)
    peaks = 2 / (edges[2:] - edges[:-2])
    rows = [np.interp(bins, edges[at : at + 3], [0, peaks[at], 0]) for at in range(bands)]
    return integers(bands, len(bins)) + np.array(rows, "<f4").tobytes()


def vocabulary(ids: dict[str, int]) -> bytes:
    """The file spells each unprintable byte as a character from U+0100 on."""
    hidden = [*range(33), *range(127, 161), 173]
    tokens = [
        bytes(ord(c) if ord(c) < 256 else hidden[ord(c) - 256] for c in token)
        for token in sorted(ids, key=ids.__getitem__)
    ]
    return integers(len(tokens)) + b"".join(integers(len(token)) + token for token in tokens)


def main(folder: Path, output: Path) -> None:
    config = json.loads((folder / "config.json").read_text())
    parts = [
        integers(MAGIC, *(config[key] for key in SHAPE.split()), 1),
        mel_filters(config["num_mel_bins"]),
        vocabulary(json.loads((folder / "vocab.json").read_text())),
    ]
    for name, tensor in load_file(folder / "model.safetensors").items():
        for rename in RENAMES.split():
            old, new = rename.split("=")
            name = name.replace(old, new)
        half = name.endswith(".weight") and tensor.ndim > 1
        shape = (*tensor.shape, 1) if "conv" in name and not half else tensor.shape
        parts.append(integers(len(shape), len(name), half, *reversed(shape)) + name.encode())
        parts.append(tensor.astype("<f2" if half else "<f4").tobytes())
    output.write_bytes(b"".join(parts))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))

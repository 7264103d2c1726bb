"""Opens the episodes of a home with the official MCAP reader."""

import hashlib
import json
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator
from mcap.reader import make_reader

PLAIN_TYPES = {"boolean", "string", "number", "integer"}


def is_plain(schema: dict[str, Any]) -> bool:
    """What Foxglove's reader takes: one type a field, and `properties` on every object."""
    if schema["type"] == "object":
        return all(is_plain(field) for field in schema["properties"].values())
    return schema["type"] in PLAIN_TYPES


def check_episode(folder: Path) -> None:
    manifest = json.loads((folder / "manifest.json").read_text())
    file = folder / "episode.mcap"
    assert hashlib.sha256(file.read_bytes()).hexdigest() == manifest["sha256"]
    with file.open("rb") as stream:
        reader = make_reader(stream, validate_crcs=True)
        summary = reader.get_summary()
        assert summary and summary.chunk_indexes, "it is not indexed"
        topics = []
        for schema, channel, message in reader.iter_messages():
            assert schema and (schema.encoding, channel.message_encoding) == ("jsonschema", "json")
            definition = json.loads(schema.data)
            assert is_plain(definition), schema.name
            Draft202012Validator(definition).validate(json.loads(message.data))
            topics.append(channel.topic)
    assert topics.count("/track") == manifest["samples"]
    assert topics.count("/receipt") == 1


def check_episodes(home: Path) -> None:
    folders = list((home / "practice/sessions").iterdir())
    assert folders, "there is no episode"
    for folder in folders:
        check_episode(folder)
    print(f"the MCAP reader opened {len(folders)} episodes")

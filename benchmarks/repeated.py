"""Real transcripts, repeated under fresh ids until a history has the size that is wanted."""

import json
import re
import tarfile
import uuid
from datetime import UTC, datetime
from itertools import cycle, islice

from benchmarks.memories import text_of

_UUID = re.compile(rb"[0-9a-f]{8}(?=-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12})")


def in_archives(folder):
    found = []
    for archive in sorted(folder.glob("*.tar.xz")):
        with tarfile.open(archive) as tar:
            found += [tar.extractfile(m).read() for m in tar if m.name.endswith(".jsonl")]
    return found


def in_projects(folder):
    """In a folder that is laid out like Claude Code's `projects`."""
    paths = (p for p in sorted(folder.glob("*/*.jsonl")) if not p.name.startswith("agent-"))
    return [data for path in paths if (data := path.read_bytes())]


def copies(transcripts, project):
    """Without end. Each has fresh ids, and has been moved into `project`."""
    folder = b'"cwd":' + json.dumps(str(project)).encode()
    moved = [re.sub(rb'"cwd": ?"[^"]*"', lambda _: folder, data) for data in transcripts]
    for parts in cycle([_UUID.split(data) for data in moved]):
        yield uuid.uuid4().hex[:8].encode().join(parts)


def up_to(megabytes, transcripts):
    total = 0
    for data in transcripts:
        yield data
        if (total := total + len(data)) >= megabytes * 1e6:
            return


def shortened(transcripts, records):
    return [b"".join(islice(data.splitlines(keepends=True), records)) for data in transcripts]


def turns(transcripts):
    """Those that begin with a typed prompt and end with a reply, each as its records."""
    for data in transcripts:
        turn = []
        for record in (r for r in map(json.loads, data.splitlines()) if "message" in r):
            text = text_of(record)
            if record["type"] == "user" and text and not record.get("isMeta"):
                if len(turn) > 1 and turn[-1]["type"] == "assistant" and text_of(turn[-1]):
                    yield turn
                turn = [record] * text[0].isalpha()
            elif turn:
                turn.append(record)


def replay(session, turn):
    """Write a turn as if it were happening now. Returns its last reply."""
    now = {"timestamp": datetime.now(UTC).isoformat(), "cwd": str(session.project)}
    with session.transcript.open("a", encoding="utf-8") as file:
        for record in turn:
            ids = {"uuid": str(uuid.uuid4()), "parentUuid": None, "sessionId": session.name}
            print(json.dumps(record | now | ids), file=file)
    return text_of(turn[-1])

"""Measures recall and search on real, labelled histories, beside a plain FTS5 query.

    python -m benchmarks.histories FOLDER [--injections FILE] [--meaning MODEL]

FOLDER holds NAME.tar.xz, the transcripts of a project in /home/dev/NAME, and NAME.json, with:

    asked    prompts that need one earlier fact: {"text", "evidence": [{"session", "quote"}]}
    absent   prompts that the history cannot help with
    real     prompts of the history itself: {"session", "uuid", "needs", "helpful": [session]}

A session is named by the first eight characters of its id. `asked` and `absent` are typed into
new sessions. A `real` prompt is typed into its own session, on its own branch, when only the
earlier sessions and its own earlier records have been stored.
"""

import argparse
import html
import json
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.memories import PlainQuery, Subcon, text_of

MEASURES = (
    "The hook brings the fact",
    "The hook names its session",
    "Search: first",
    "Search: in five",
    "Search shows the fact",
    "Real prompts in need, helped",
    "Cited sessions that help",
    "Noise: real prompts",
    "Noise: absent prompts",
)
FACT, NAMED, FIRST, IN_FIVE, SHOWN, HELPED, CITED, REAL_NOISE, ABSENT_NOISE = MEASURES
SHOWN_CHARACTERS = 1200


class Transcript(NamedTuple):
    session: str
    records: list[dict]


def transcripts(archive):
    """In the order of their first messages."""
    with tarfile.open(archive) as tar:
        found = [
            Transcript(Path(member.name).stem, [*map(json.loads, tar.extractfile(member))])
            for member in tar
            if member.name.endswith(".jsonl")
        ]
    return sorted(found, key=lambda t: next(r["timestamp"] for r in t.records if "message" in r))


def holds_quote(text, evidence):
    def letters(text):
        return "".join(filter(str.isalnum, text.lower()))

    return any(letters(item["quote"]) in letters(text) for item in evidence)


class Trial:
    """One memory on one history."""

    def __init__(self, memory, history, labels):
        self.memory = memory
        self.outcomes = defaultdict(list)
        self.injections = []
        self._replay(history, labels["real"])
        for asked in labels["asked"]:
            self._ask(asked["text"], asked["evidence"])
        for prompt in labels["absent"]:
            told = memory.prompt(prompt)
            self.outcomes[ABSENT_NOISE].append(bool(told))
            self.injections.append(("absent", prompt, told))

    def _replay(self, history, real):
        names = [transcript.session[:8] for transcript in history]
        labels = {(label["session"], label["uuid"]): label for label in real}
        for session, records in history:
            for number, record in enumerate(records):
                if label := labels.pop((session[:8], record.get("uuid")), None):
                    self.memory.store(session, records[:number])
                    prompt = text_of(record)
                    told = self.memory.prompt(prompt, session, record.get("gitBranch"))
                    self._judge(label, prompt, told, [name for name in names if name in told])
            self.memory.store(session, records)
        assert not labels, f"These prompts are not in the transcripts: {list(labels)}"

    def _judge(self, label, prompt, told, cited):
        helps = [name in label["helpful"] for name in cited]
        self.outcomes[CITED] += helps
        if label["needs"]:
            self.outcomes[HELPED].append(any(helps))
        if not label["helpful"]:
            self.outcomes[REAL_NOISE].append(bool(told))
        self.injections.append((f"real {json.dumps(label)}", prompt, told))

    def _ask(self, prompt, evidence):
        sessions = {item["session"] for item in evidence}
        told, hits = self.memory.prompt(prompt), self.memory.search(prompt)[:5]
        right = [session[:8] in sessions for session, _ in hits]
        has_fact = holds_quote(html.unescape(told), evidence)
        for measure, outcome in {
            FACT: has_fact,
            NAMED: any(session in told for session in sessions),
            FIRST: any(right[:1]),
            IN_FIVE: any(right),
            SHOWN: any(holds_quote(text[:SHOWN_CHARACTERS], evidence) for _, text in hits),
        }.items():
            self.outcomes[measure].append(outcome)
        verdict = "brought" if has_fact else "missed"
        self.injections.append((f"asked, {verdict} {json.dumps(evidence[0])}", prompt, told))


def print_table(columns):
    def share(trials, measure):
        outcomes = [outcome for trial in trials for outcome in trial.outcomes[measure]]
        return f"{sum(outcomes) / max(1, len(outcomes)):.0%} ({sum(outcomes)} of {len(outcomes)})"

    print(f"| Measure | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for measure in MEASURES:
        print(f"| {measure} | {' | '.join(share(t, measure) for t in columns.values())} |")


def write_injections(file, trials):
    with file.open("w", encoding="utf-8") as output:
        for name, trial in trials.items():
            for label, prompt, told in trial.injections:
                print(f"## {name}: {label}\n> {prompt[:500]}\n{told or '(silent)'}\n", file=output)


def main(data, injections, model, scratch):
    plain, subcon = {}, {}
    for archive in sorted(data.glob("*.tar.xz")):
        name = archive.name.removesuffix(".tar.xz")
        history, labels = transcripts(archive), json.loads((data / f"{name}.json").read_bytes())
        plain[name] = Trial(PlainQuery(), history, labels)
        subcon[name] = Trial(Subcon(scratch, name, model), history, labels)
    print_table(
        {"Plain FTS5": plain.values(), "subcon": subcon.values()}
        | {f"subcon on {name}": [trial] for name, trial in subcon.items()}
    )
    if injections:
        write_injections(injections, subcon)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--injections", type=Path, help="write what Claude was told to this file")
    parser.add_argument(
        "--meaning", metavar="MODEL", help="recall by meaning, with this model's folder"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(arguments.folder, arguments.injections, arguments.meaning, Path(folder))

"""Times every command as a whole process, on real histories, and prints a Markdown table.

    python -m benchmarks.speed HISTORIES [--whole DIR] [--plugin DIR] [--meaning DIR]
        [--only GROUP ...]

HISTORIES   the folder that benchmarks.histories takes. Its transcripts are repeated for size
--whole     a folder like Claude Code's `projects`, to time imports of transcripts as it writes them
--plugin    a working copy of claude-subconscious, whose hooks are timed in the same run
--meaning   a model's folder, to time recall by meaning
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from itertools import cycle
from pathlib import Path

from benchmarks import repeated
from benchmarks.bench import SLOW_RUNS, SUBCON, Bench, report
from benchmarks.memories import text_of
from benchmarks.timing import milliseconds
from subcon.core.sessions.active import activate_all
from subcon.core.sessions.state_file import read_state, write_state
from subcon.home import Home
from tests.support.user import wait_until

PARSING = {"unit": "`json.loads`", "runs": SLOW_RUNS}


def hooks(bench, options):
    for megabytes in (80, 1000):
        user = bench.user()
        bench.add_history(user, megabytes)
        bench.subcon(user, "install").time()
        _hook_rows(bench, user, f"{megabytes:,} MB", with_plugin=megabytes == 80)
        _lookup_rows(bench, user, f"{megabytes:,} MB")
        _forget_rows(bench, user, f"{megabytes:,} MB")
        shutil.rmtree(user.folder)


def _hook_rows(bench, user, size, *, with_plugin):
    turns = cycle(bench.turns)

    def row(name, event, command, **fields):
        plugin = bench.plugin_hook(event, **fields) if with_plugin else None
        bench.row(f"{name}, {size}", command, plugin=plugin)

    def first(event, **fields):
        return bench.hook(user, event, lambda: user.session().payload(event, **fields))

    def stop():
        session = user.session()
        return session.payload("Stop", last_assistant_message=repeated.replay(session, next(turns)))

    row("Tool hook", "PreToolUse", first("PreToolUse", tool_name="Bash"), tool_name="Bash")
    row("Session start", "SessionStart", first("SessionStart"))
    real = [text_of(turn[0]) for turn in bench.turns]
    for kind, prompts in (("a question", bench.questions), ("any real prompt", real)):
        command = bench.prompting(user, prompts)
        row(f"Prompt hook, {kind}", "UserPromptSubmit", command, prompt=prompts[0])
    row("Stop hook", "Stop", bench.hook(user, "Stop", stop))


def _lookup_rows(bench, user, size):
    for name in ("search", "recall"):
        bench.row(f"`{name}`, {size}", bench.with_each(user, bench.questions, name))
    for line in ("sessions", "sessions --file main.go", "status", "sync --all"):
        bench.row(f"`{line}`, {size}", bench.subcon(user, *line.split()), runs=11)
    backup = user.folder / "backup.jsonl"
    bench.row(
        f"`export`, {size}", bench.subcon(user, "export", backup), bench.parsing(user), **PARSING
    )
    other = bench.user()
    restore = bench.subcon(other, "import", backup, stdin=lambda: _remove_store(other))
    bench.row(f"`import`, {size}", restore, bench.parsing(user), unit="`json.loads`", runs=1)
    shutil.rmtree(other.folder)


def _forget_rows(bench, user, size):
    names = [item["session_id"] for item in user.json("sessions", "--limit", "100")][::-1]
    bench.row(
        f"`forget`, {size}", bench.with_each(user, names[1:], "forget", "--yes"), runs=SLOW_RUNS
    )
    start = time.perf_counter()
    with subprocess.Popen(
        [SUBCON, "forget", "--yes", names[0]],
        env=user.env,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ):
        wait_until((user.state / "journal.scrubbing").exists)
        report("  until it is hidden", milliseconds(time.perf_counter() - start))
        start, session = time.perf_counter(), user.session()
        session.turn("A turn during forget", wait=False)
        wait_until(
            lambda: user.sql("SELECT 1 FROM sessions WHERE name = ? AND messages", session.name)
        )
        report(
            "  a turn that ends then, until it is stored", milliseconds(time.perf_counter() - start)
        )
    user.settle()


def turns(bench, options):
    plain, letta, crowded, long = bench.user(), bench.user(agent=True), bench.user(), bench.user()
    for user in (plain, letta):
        bench.add_history(user, 80)
    _add_hooked_sessions(bench, crowded, 10_000)
    sessions = [plain.session(), letta.session(), crowded.session(), bench.long_session(long, 300)]
    for session in sessions:
        bench.subcon(session.user, "install").time()
    bench.subcon(crowded, "forget", "--yes", "--project", crowded.folder / "old").time()

    bench.row("All CPU for one turn", bench.whole_turn(sessions[0]))
    bench.row("The same with a Letta agent", bench.whole_turn(sessions[1]))
    for name, session in (
        ("after 10,000 sessions, half of them forgotten", sessions[2]),
        ("in a transcript of 300 MB", sessions[3]),
    ):
        usual = bench.whole_turn(plain.session())
        bench.row(f"The same {name}", bench.whole_turn(session), usual, unit="the first")


def _add_hooked_sessions(bench, user, number):
    """Half of them in another project. Every third has no transcript, as if nothing was typed."""
    home, starts = Home(user.state, user.state), repeated.shortened(bench.transcripts, 60)
    for project in (user.new_project("old"), user.project):
        model, copies = user.session(project=project), repeated.copies(starts, project)
        model.end()
        state = read_state(home, model.name)
        for index in range(number // 2):
            session = user.session(project=project)
            if index % 3:
                session.transcript.write_bytes(next(copies))
            write_state(
                home, state._replace(session=session.name, transcript=str(session.transcript))
            )
    activate_all(home)


def imports(bench, options):
    kinds = {"the histories": bench.transcripts}
    if options.whole:
        kinds["whole transcripts"] = repeated.in_projects(options.whole)
    for kind, transcripts in kinds.items():
        for megabytes in (80, 1000):
            _import_row(bench, f"{megabytes:,} MB of {kind}", megabytes, transcripts)


def _import_row(bench, name, megabytes, transcripts):
    user = bench.user()
    bench.add_history(user, megabytes, transcripts)
    first = bench.subcon(user, "sync", "--all", stdin=lambda: _remove_store(user))
    bench.row(f"First `sync --all`, {name}", first, bench.parsing(user), **PARSING)
    report("  the store", f"{user.status()['store_bytes'] / 1e6:,.0f} MB")
    shutil.rmtree(user.folder)


def _remove_store(user):
    shutil.rmtree(user.state, ignore_errors=True)
    return ""


def meaning(bench, options):
    for megabytes in (80, 320) if options.meaning else ():
        user = bench.user()
        bench.add_history(user, megabytes)
        bench.subcon(user, "install").time()
        _meaning_rows(bench, user, f"{megabytes} MB", options.meaning)
        shutil.rmtree(user.folder)


def _meaning_rows(bench, user, size, model):
    before, start = user.status()["store_bytes"], time.perf_counter()
    for line in (("config", "set", "meaning", model), ("sync",)):
        bench.subcon(user, *line).time()
    report(f"Embedding, {size}", milliseconds(time.perf_counter() - start))
    report("  the store grows by", f"{user.status()['store_bytes'] / before - 1:.0%}")
    for kind, prompts in (("a question", bench.questions), ('"go on"', ["go on"])):
        bench.row(f"Prompt hook with meaning, {kind}, {size}", bench.prompting(user, prompts))
    bench.row(f"`search` with meaning, {size}", bench.with_each(user, bench.questions, "search"))


def commands(bench, options):
    user = bench.user(agent=True)
    bench.add_history(user, 80)
    bench.subcon(user, "install").time()
    for words in ("subcon ", "subcon inspect ", "subcon agents use "):
        shell = {"_SUBCON_COMPLETE": "bash_complete", "COMP_WORDS": words}
        shell["COMP_CWORD"] = str(words.count(" "))
        bench.row(f"Completing `{words.strip()}`", bench.subcon(user, env=shell), runs=11)
    for line in (
        *("--help", "config", "agents show", "whisper --prompt checkpoint", "start-session"),
        *("status --injected", "remember --list", "remember Round per line", "inspect", "install"),
        *("agents list", "agents memory", "status --check", "demo", "uninstall"),
    ):
        bench.row(f"`{line}`", bench.subcon(user, *line.split()), runs=5)
    _migration_row(bench, user)
    _inspection_rows(bench, bench.user())


def _migration_row(bench, user):
    agent = user.env["LETTA_AGENT_ID"]
    maps = {
        user.conversation_map(user.project / f"p{number}"): json.dumps(
            {f"s{n}": bench.fake.add_conversation(agent) for n in range(100)}
        )
        for number in range(100)
    }

    def write_maps():
        for path, text in maps.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return ""

    migrate = bench.subcon(user, "migrate", stdin=write_maps)
    bench.row("`migrate`, 10,000 entries in 100 maps", migrate, runs=SLOW_RUNS)


def _inspection_rows(bench, user):
    small = bench.subcon(user, "inspect", bench.long_session(user, 30).transcript)
    bench.row("`inspect`, 30 MB", small, bench.parsing(user), **PARSING)
    large = bench.subcon(user, "inspect", bench.long_session(user, 300).transcript)
    peaks = small.peak_megabytes(), large.peak_megabytes()
    report("  its peak memory at 30 and 300 MB", "{:.0f} MB and {:.0f} MB".format(*peaks))


GROUPS = {group.__name__: group for group in (hooks, turns, imports, meaning, commands)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("histories", type=Path)
    parser.add_argument("--whole", type=Path)
    for name in ("--plugin", "--meaning"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    options = parser.parse_args()
    report("What", "Median", "Against the yardstick", "The plugin")
    report(*["---"] * 4)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.histories, options.plugin)
        for name in options.only:
            GROUPS[name](bench, options)


if __name__ == "__main__":
    main()

"""`export` and `import`."""

import gzip
import os
import re

import pytest

from subcon.core.capture.history import WORTH_PROCESSES
from subcon.core.services.transfer import import_file
from subcon.core.workspace import open_workspace
from subcon.home import Home
from subcon.settings import Settings
from tests.support.user import User, editor_that_writes


@pytest.fixture
def other(tmp_path, rule_cache, forks):
    """The same person on another machine, where the home folder has another path."""
    return User(tmp_path / "elsewhere", rule_cache, forks)


@pytest.fixture
def backup(user):
    session = user.session("vat")
    session.write("user", "Round VAT on each invoice line", gitBranch="vat")
    session.use_tool("Edit", {"file_path": str(user.project / "tax.py")})
    session.write("custom-title", "", customTitle="VAT rework")
    user.session("post", user.new_project("blog")).write("user", "Write about giraffes")
    user.run("sync", "--all")
    user.run("remember", "Zebras pay late")
    user.run("export", user.folder / "backup.jsonl")
    return user.folder / "backup.jsonl"


def test_a_history_arrives_whole_under_the_new_home_and_only_once(user, other, backup, fake, agent):
    (before,) = user.json("sessions")
    user.project.rmdir()
    other.env |= {"LETTA_BASE_URL": fake.url, "LETTA_AGENT_ID": agent}
    assert other.run("import", backup).stdout.startswith(
        "Imported 5 messages from 2 sessions, 1 pin"
    )
    other.run("sync")

    assert other.json("sessions", "--file", "tax.py") == [before | {"project": str(other.project)}]
    assert (other.found("VAT"), len(other.json("remember"))) == (["vat"], 1)
    assert other.run("import", backup).stdout.startswith(
        "Imported 0 messages from 0 sessions, 0 pins"
    )
    assert (fake.requests, backup.stat().st_mode & 0o777) == ([], 0o600)


def test_one_project_can_be_carried_to_a_folder_of_ones_choice(user, other, backup):
    assert "2 projects" in other.run("import", backup, "--project", ".", status=1).stderr
    user.run("export", "--project", ".", backup)
    other.run("import", backup, "--project", ".")
    assert (other.found("VAT"), other.found("giraffes", "--all-projects")) == (["vat"], [])


def test_a_session_that_has_grown_is_merged(user, other, backup):
    other.run("import", backup)
    user.session("vat").turn("And now okapis")
    user.run("export", backup)
    assert other.json("import", backup)["messages"] == 2


@pytest.mark.parametrize("forgetter", ["exporter", "importer"])
def test_what_either_side_has_forgotten_stays_so(user, other, backup, forgetter):
    other.run("import", backup)
    side = user if forgetter == "exporter" else other
    side.run("forget", "post", "--yes")
    side.run("forget", "vat:0", "--yes")
    side.run("remember", "--remove", side.json("remember", "--all-projects")[0]["id"])
    user.run("export", backup)
    other.run("import", backup)

    stored = other.stored_bytes().lower()
    assert [word for word in (b"giraffe", b"zebra", b"invoice") if word in stored] == []
    assert other.found("rework", "--all-projects") == ["vat"]


def test_an_excluded_project_is_not_imported(user, other, backup):
    other.run("config", "set", "exclude", "shop")
    assert f"excluded here:\n  {user.project}\n" in other.run("import", backup).stderr
    assert (b"giraffe" in other.stored_bytes(), b"VAT" in other.stored_bytes()) == (True, False)
    assert b"Zebra" not in other.stored_bytes()


def test_local_memory_blocks_come_along(user, other):
    for side in (user, other):
        side.run("agents", "use", "claude")
    user.run("agents", "memory", "--edit", "guidance", env=editor_that_writes("Use pnpm"))
    (user.folder / "piped").write_text(user.run("export", "-").stdout)
    other.run("import", user.folder / "piped", "--project", ".")
    assert other.json("agents", "memory", "guidance")[0]["value"] == "Use pnpm"


@pytest.mark.new_processes
@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_an_export_can_come_through_a_pipe(other, backup, name):
    assert other.json("import", name, stdin=backup.read_text())["sessions"] == 2


def test_a_file_that_windows_has_saved_is_the_same(other, backup):
    backup.write_bytes(b"\xef\xbb\xbf" + backup.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert other.json("import", backup)["sessions"] == 2


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda data: data[:-90], "is damaged"),
        (lambda data: data.rpartition(b'{"type":"end"')[0], "its end is missing"),
        (lambda data: data.replace(b"giraffes", b"giraffez"), "checksum"),
        (lambda data: data + data, "checksum"),
        (lambda data: data.replace(b'"version":1', b'"version":2'), "newer subcon"),
        (lambda data: b'{"type": "user"}\n', "not a subcon export"),
        (lambda data: b"", "not a subcon export"),
        (gzip.compress, "not a subcon export"),
    ],
)
def test_a_damaged_or_foreign_file_is_named_and_changes_nothing(other, backup, spoil, reason):
    backup.write_bytes(spoil(backup.read_bytes()))
    assert reason in other.run("import", backup, status=1).stderr
    assert (other.status()["sessions"], other.json("remember", "--all-projects")) == (0, [])


def test_export_overwrites_no_other_kind_of_file(user):
    (user.project / "notes.txt").write_text("precious")
    user.run("export", "notes.txt", status=1)
    assert (user.project / "notes.txt").read_text() == "precious"


ANIMALS = ("Giraffe", "Zebra", "Okapi", "Lemur")


def strike(user, animal):
    printed = user.run("recall", animal).stdout
    user.run("forget", re.findall(rf"\[(\S+)\] Claude: {animal}", printed)[0], "--yes")


def animals_in(user):
    return [animal for animal in ANIMALS if animal.encode() in user.stored_bytes()]


@pytest.mark.parametrize("has_it_already", [True, False])
def test_each_strike_is_carried_over_and_takes_only_its_passage(user, other, has_it_already):
    paragraphs = (f"{a} invoices are rounded, {'and so on, ' * 20}in full." for a in ANIMALS)
    user.past_session("Explain the invoices", "\n\n".join(paragraphs))
    user.past_session("A post", project=user.new_project("blog"))
    user.run("sync", "--all")

    def carry(*options):
        user.run("export", user.folder / "file", *options)
        other.run("import", user.folder / "file")

    if has_it_already:
        carry()
    for animal in ("Lemur", "Zebra"):
        strike(user, animal)
        carry("--project", user.folder / "blog")
    carry()
    assert animals_in(user) == animals_in(other) == ["Giraffe", "Okapi"]


def test_a_removed_pin_stays_in_other_projects_and_can_be_pinned_again(user, other):
    def carried():
        user.run("export", user.folder / "file")
        other.run("import", user.folder / "file")
        return len(other.json("remember", "--all-projects"))

    other.run("remember", "Use pnpm", cwd=other.new_project("blog"))
    (pin,) = user.json("remember", "Use pnpm")
    assert carried() == 2
    user.run("remember", "--remove", pin["id"])
    assert carried() == 1
    user.run("remember", "Use pnpm")
    assert carried() == 2


@pytest.mark.new_processes
def test_a_large_file_keeps_its_order_and_is_redacted_by_the_helpers(user, other):
    prompts = [f"turn {number}" for number in range(18)]
    for number, prompt in enumerate(prompts, 1):
        session = user.past_session(prompt, "The door opens to swordfish-42. " + "-" * 10**6)
        os.utime(session.transcript, (number, number))
    user.run("sync", "--all")
    user.run("export", backup := user.folder / "backup.jsonl")
    assert backup.stat().st_size > WORTH_PROCESSES

    other.run("import", backup, env={"LETTA_API_KEY": "swordfish-42"})
    assert (other.prompts(), b"swordfish" in other.stored_bytes()) == (prompts, False)
    assert other.found("turn 17", "--all-projects")[0] == session.name


def test_what_is_forgotten_while_an_import_runs_stays_out(user, other, backup):
    fork = user.session("vat").fork()
    other.session(fork.name).transcript.write_bytes(fork.transcript.read_bytes())
    other.run("sync", "--all")

    def forget_it(done, total):
        if other.prompts():
            other.run("forget", fork.name, "--yes")

    home = Home(other.state, other.state)
    with open_workspace(home, Settings({}, {})) as workspace, backup.open("rb") as file:
        import_file(workspace, file, None, forget_it)
    assert other.prompts() == ["Write about giraffes"]

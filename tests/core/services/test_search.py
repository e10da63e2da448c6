import os
import shutil
import sys

import pytest


@pytest.fixture
def history(user):
    """Returns a function that adds a session and imports it."""

    def add(*texts, **options):
        session = user.past_session(*texts, **options)
        user.run("sync", "--all")
        return session.name

    user.past_session("Something else entirely", "Indeed")
    return add


@pytest.mark.parametrize(
    ("said", "query"),
    [
        ("We are retrying the uploads", "retry upload"),
        ("Fix mergeRecords first", "merge records"),
        ("Fix merge_records first", "mergeRecords"),
        ("The HTTPServer on GitHub", "github"),
        ("The HTTPServer on GitHub", "server"),
        ("See src/billing/tax_rules.py", "billing"),
        ("Le café est prêt", "CAFE"),
        ("Обновить Цены", "цены"),
        ("我们决定使用数据库迁移工具", "数据库"),
        ("価格は切り捨てにしました", "切り捨て"),
        ("我家的猫很可爱", "猫"),
        ("Die Rechnungen werden gerundet", "Rechnung"),
        ("Das Haus ist alt", "Häuser"),
        ("Las migraciones fallan", "migración"),
        ("Nous avons supprimé les factures", "supprimer facture"),
        ("Abbiamo corretto le fatture", "fattura"),
        ("We renamed the заказов table", "заказы"),
        ("Ещё одна ёлка", "елка"),
        ("كَتَبَ الدَّرْسَ", "الدرس"),
        ("שָׁלוֹם עוֹלָם", "שלום"),
        ("Daten\N{SOFT HYPHEN}bank", "datenbank"),
        ("Fix the Redisкэш now", "redis"),
        ("Close ENT-242 today", "ent242"),
        ("Listen on port 8080", "8080"),
        ("Use the foo-bar flag", "foo-bar?"),
        ("Use the foo-bar flag", '"foo'),
        ("It is NOT ready", "NOT"),
        (
            "Use the foo-bar flag",
            "foo* OR (NEAR ^col: {a} " + " ".join(f"w{n}" for n in range(200)),
        ),
    ],
)
def test_any_text_is_a_query_and_finds_word_forms_and_parts(user, history, said, query):
    session = history(said)
    assert user.found(query) == [session]


def test_languages_that_differ_only_in_their_signs_are_told_apart(user, history):
    names = {"C": "C", "c++": "C++17", "C#": "C#", "f#": "(F#)"}
    sessions = {query: history(f"We use {name} here") for query, name in names.items()}
    assert {query: user.found(query) for query in names} == {q: [s] for q, s in sessions.items()}


def test_a_query_without_words_finds_nothing(user, history):
    history("Anything")
    assert user.found("?! ***") == []
    assert "Nothing found" in user.run("search", "zebra").stderr


def test_a_hit_shows_date_project_title_id_and_the_whole_passage(user, history):
    filler = "Nothing to see in this sentence. " * 1000
    rule = f"The zebra rule is {'very ' * 50}strict, because the auditors ask for it."
    session = history(
        "Plan the invoices",
        f"{filler}\n\n{rule}\n\n{filler}",
        date="2026-03-04",
    )
    title, details, excerpt, resume = user.run("search", "zebra").stdout.splitlines()

    assert (title, resume) == ("Plan the invoices", f"  claude --resume {session}")
    assert details.startswith(f"  2026-03-04 · shop · {session[:8]}:1.")
    assert excerpt == f"  Claude: {rule}"


def test_weak_matches_do_not_pad_the_list(user, history):
    for number in range(3):
        history(f"Add a report to page {number}")
    strong = history("Add the zebra crossing report")
    assert user.found("add zebra crossing report") == [strong]
    assert user.found("add giraffes") == []


def test_a_commit_is_found_by_seven_characters_or_all_of_its_hash(user):
    session = user.past_session("Save the work")
    session.use_tool("Bash", {"command": "git commit -m Save"}, "[main 3fa9c21b07] Save")
    user.run("sync", "--all")
    for query in ("3fa9c21", "3fa9c21b07", "3fa9c21b07" + "e5" * 15):
        assert user.found(query) == [session.name]
    assert user.found("3fa9c22") == []


@pytest.mark.parametrize(
    ("case", "query", "shown"),
    [
        ("approved-plan", "idempotency DynamoDB", "72 hours"),
        ("subagent-report", "pgbouncer deadlock", "pgbouncer"),
        ("channel-message", "loyalty points", "User: "),
        ("fork-new-uuids", "half-even ledger", "half-even"),
        ("glued-scripts", "настройки", "k8s"),
        ("russian-word-forms", "миграция", "миграцию"),
        ("rewound-branch", "Cloudinary", "Claude (undone): Decided"),
    ],
)
def test_reported_cases_find_one_session(user, case, query, shown):
    user.add_reported(case)
    user.run("sync", "--all")
    (hit,) = user.json("search", query)
    assert shown in hit["excerpt"]


def test_forgetting_leaves_no_stem_or_heading_behind(user, history):
    name = history("Откатить миграцию", f"# Quokka plan\n\n{'A long enough sentence. ' * 40}")
    user.run("forget", name, "-y")
    stored = user.stored_bytes().lower()
    assert [word for word in ("миграц", "quokka") if word.encode() in stored] == []


def test_tool_output_is_found_but_does_not_outrank_prose(user, history):
    dump = user.past_session("Look around")
    for _ in range(20):
        dump.use_tool("Bash", {"command": "cat log"}, "KeyError: 'sku' in pricing cache")
    said = history("Should we drop the pricing cache?")

    assert user.found("pricing cache") == [said, dump.name]
    assert user.json("search", "Traceback: KeyError: 'sku'")[0]["excerpt"].startswith("KeyError")


def test_since_and_limit_narrow_the_hits(user, history):
    old, new = history("zebra zebra", date="2020-01-01"), history("zebra and more words")
    assert set(user.found("zebra")) == {old, new}
    assert (
        user.found("zebra", "--since", "2021-01-01")
        == user.found("zebra", "--since", "2d")
        == [new]
    )
    assert len(user.found("zebra", "--limit", "1")) == 1
    user.run("search", "zebra", "--since", "01/02/2024", status=2)


def test_worktrees_and_subfolders_are_one_project_and_namesakes_are_two(user, history, git):
    namesake, worktree = user.new_project("other/shop"), user.folder / "feature"
    git("init")
    git("init", cwd=namesake)
    git("commit", "--allow-empty", "-m", "first")
    git("worktree", "add", worktree)
    ours = {history("zebra", project=folder) for folder in (worktree, user.new_project("shop/src"))}
    theirs = history("zebra", project=namesake)

    assert set(user.found("zebra")) == set(user.found("zebra", cwd=worktree)) == ours
    assert user.found("zebra", "--project", namesake) == [theirs]


def test_a_repository_of_dotfiles_does_not_swallow_the_projects_below_it(user, history):
    (user.folder / ".git").mkdir()
    history("zebra", project=user.new_project("blog"))
    assert user.found("zebra") == []


def test_sessions_of_a_deleted_folder_are_still_found(user):
    gone = user.new_project("gone")
    session = user.past_session("zebra", project=gone)
    shutil.rmtree(gone)
    user.run("sync", "--all")
    assert (
        user.found("zebra", "--all-projects")
        == user.found("zebra", "--project", gone)
        == [session.name]
    )


def test_a_session_resumed_in_a_renamed_project_moves_with_it(user, history):
    name = history("zebra")
    renamed = user.new_project("renamed")
    user.session(name, renamed).start("resume")
    assert (user.found("zebra"), user.found("zebra", cwd=renamed)) == ([], [name])


@pytest.mark.parametrize("option", ["--limt", "--force", "-1"])
def test_an_unknown_option_is_a_usage_error_and_after_two_dashes_a_word(user, history, option):
    session = history(f"Run it with {option}")
    assert "put -- before it" in user.run("search", option, "run", status=2).stderr
    assert user.run("search", "--", option).stdout.count(session) == 1


def test_a_date_in_the_query_points_to_the_option(user, history):
    history("zebra")
    assert '--since "last week"' in user.run("search", "the zebra from last week").stderr


def test_a_hit_says_how_to_resume_while_its_transcript_exists(user):
    session = user.session()
    session.write("user", "zebra", gitBranch="vat")
    user.run("sync", "--all")
    (hit,) = user.json("search", "zebra")
    assert (hit["branch"], hit["ref"]) == ("vat", f"{session.name[:8]}:0")
    assert hit["resume"] == f"claude --resume {session.name}"
    session.transcript.unlink()
    assert user.json("search", "zebra")[0]["resume"] is None


@pytest.mark.skipif(sys.platform != "linux", reason="others refuse such a name")
def test_a_folder_whose_name_is_not_utf_8_has_a_history_too(user):
    project = user.new_project(os.fsdecode(b"caf\xe9"))
    session = user.session(project=project)
    session.turn("zebra")
    assert user.found("zebra", cwd=project) == [session.name]
    assert user.json("forget", "--match", "zebra", "--yes")["forgotten"] == [session.name]

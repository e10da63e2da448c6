"""Recall by meaning, with a toy model. `tests/live` has the real one."""

import shutil

import pytest

from tests.support.toy_model import write_model

GROUPS = ("vat levy", "invoice bill", "zebra okapi", "stripes markings")
DECISION = "We settled that VAT is rounded on each invoice line, half-even."
REWORDED = "work out the levy for a bill"


@pytest.fixture
def model(user):
    user.run("config", "set", "meaning", write_model(user.project / "toy", *GROUPS).name)
    return user.project / "toy"


@pytest.fixture
def earlier(user, model):
    user.past_session("A zebra has stripes, which no two of them have alike.")
    session = user.past_session(DECISION)
    user.run("sync", "--all")
    return session


def vectors(user):
    return user.sql("SELECT count(*) FROM vectors")[0][0]


def test_search_recall_and_the_hook_find_what_shares_no_word(user, earlier):
    assert user.found(REWORDED) == [earlier.name]
    for text in (user.run("recall", REWORDED).stdout, user.session().prompt(REWORDED).context):
        assert (DECISION in text, "zebra" in text) == (True, False)
    user.run("config", "set", "meaning", "off")
    assert (user.found(REWORDED), user.session().prompt(REWORDED).context) == ([], "")


def test_it_keeps_to_the_project_the_filters_and_what_claude_has_not_seen(user, earlier):
    assert user.found(REWORDED, cwd=user.new_project("blog")) == []
    assert user.found(REWORDED, "--all-projects") == [earlier.name]
    assert user.found(REWORDED, "--until", "2020-01-01") == []
    assert earlier.prompt(REWORDED).context == ""


def test_the_worker_embeds_each_turn_of_a_long_session(user, model):
    session = user.session()
    session.turn("Describe them", "\n\n".join(f"Zebra {n}. {'Stripes. ' * 25}" for n in range(300)))
    session.turn(DECISION)
    assert (vectors(user), user.status()["embedded"]) == (301, 1)
    assert DECISION in user.session().prompt(REWORDED).context


def test_embedding_starts_with_the_newest_and_goes_on_after_a_kill(user, model):
    user.past_session("A zebra has stripes, which no two of them have alike.", date="2020-01-01")
    newest = user.past_session(DECISION)
    user.run("sync", "--all", status=-9, env=user.killed_at("subcon.store.vectors", "add", 2))
    assert (user.status()["embedded"], user.found(REWORDED)) == (0.5, [newest.name])
    assert "50% of the history" in user.run("status", status=None).stdout
    user.run("sync")
    assert user.status()["embedded"] == 1


@pytest.mark.parametrize("place", ["", ":0"], ids=["session", "passage"])
def test_forget_erases_the_vectors(user, earlier, place):
    stored = [vector for (vector,) in user.sql("SELECT vector FROM vectors")]
    user.run("forget", earlier.name + place, "--yes")
    assert sum(vector in user.stored_bytes() for vector in stored) == 1
    assert user.found(REWORDED) == []


def test_a_changed_model_embeds_again(user, model, earlier):
    write_model(model, "vat okapi", "invoice markings")
    assert (user.status()["embedded"], user.found(REWORDED)) == (0, [])
    user.run("sync")
    assert (user.found("okapi markings"), vectors(user)) == ([earlier.name], 2)


@pytest.mark.logs_failure
def test_without_its_model_recall_goes_by_words_and_says_so_once(user, model, earlier):
    shutil.rmtree(model)
    first, second = (user.session().prompt("How is VAT rounded on an invoice?") for _ in range(2))
    assert all(DECISION in told.context for told in (first, second))
    assert ("words alone" in first.message, "words alone" in second.message) == (True, False)
    assert "lacks tokenizer.json" in str(user.status()["problems"])
    assert all("words alone" in user.run("recall", word).stdout for word in ("VAT", "okapi"))


@pytest.mark.parametrize(
    ("value", "reason"), [("yse", "must be on, off"), (".", "lacks"), ("toy", "Cannot load")]
)
def test_a_model_that_cannot_be_used_is_not_saved(user, value, reason):
    (write_model(user.project / "toy", *GROUPS) / "model.onnx").write_text("cut short")
    assert reason in user.run("config", "set", "meaning", value, status=1).stderr
    assert user.run("config", "get", "meaning").stdout == "off\n"


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        (
            "Die Rechnung wird pro Zeile gerundet, weil das so verlangt ist.",
            "Warum ist die Anmeldung auf dem Handy langsam?",
        ),
        ("Миграцию базы данных нужно запускать только ночью.", "Почему кнопка входа сломалась?"),
    ],
    ids=["German", "Russian"],
)
def test_an_english_model_is_not_asked_about_another_language(user, model, said, asked):
    user.past_session(said)
    user.run("sync", "--all")
    assert user.session().prompt(asked).context == ""


def test_the_runtime_keeps_no_telemetry(user, earlier):
    assert user.found(REWORDED) == [earlier.name]
    assert not (user.folder / ".cache").exists()


def test_the_callers_own_question_does_not_hide_the_answer(user, earlier):
    (asking := user.session()).turn(f"Please help me to {REWORDED} once again, if you would.")
    assert (
        DECISION in user.run("recall", REWORDED, env={"CLAUDE_CODE_SESSION_ID": asking.name}).stdout
    )


def test_status_names_a_model_that_will_not_load(user, model, earlier):
    (model / "model.onnx").write_text("cut short")
    assert "Cannot load" in str(user.status()["problems"])

"""What holds for any text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subcon.markup import clean
from subcon.redaction.redact import redact, redact_all
from tests.redaction.made_up import STRIPE, lines_of

FORMS = [form.replace("¤", "§") for form in lines_of("secret_forms.txt")]
# The halves of forms, so that a name ends one piece or text and a value starts the next.
PIECES = [
    *(half for form in FORMS for half in form.split("§")),
    *(["maple4711", "password=", "<private>", "</private>", "[REDACTED]", STRIPE] * 40),
]
texts = st.lists(st.text(st.sampled_from("\n\x1e é😀ab=:'\"<>/")) | st.sampled_from(PIECES)).map(
    "".join
)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "unit",
    [
        "<private>",
        "password=",
        "key: ",
        "token='",
        "://a:",
        "://a:@",
        "-----BEGIN PRIVATE KEY-----",
        "\x1b[",
        "sk-let-",
        "a",
        "secret=a.",
        "cookie: a",
        "the password for the ",
        "password\n\n",
        "a,password\n",
        "| password ",
        "(password) values (",
        "${password:-",
        "mysql -u -p ",
        "a:b@c:",
        ":5432:a",
        "identified by ",
        "login(a,",
        "$2y$",
        "id=sa;password=a",
        'password">',
    ],
)
def test_a_megabyte_of_near_misses_finishes(unit):
    """Quadratic matching would take hours on each of these."""
    assert redact_all([unit * (2**20 // len(unit)), "end"])[1] == "end"


@pytest.mark.exhaustive
@pytest.mark.parametrize("filler", [" ", "\n", "a", "1:"])
def test_a_form_that_trails_off_into_a_long_run_finishes(filler):
    starts = [form.split("§")[0] + filler * 20_000 for form in FORMS]
    assert redact_all([*starts, "end"])[-1] == "end"


@given(st.lists(texts, max_size=4))
def test_texts_scanned_together_come_out_as_they_would_alone(texts):
    assert redact_all(texts) == [redact(text) for text in texts]


def test_no_form_reaches_from_one_text_into_the_next():
    halves = [text for form in FORMS for text in form.replace("§", "§maple4711").split("§")]
    assert redact_all(halves) == [redact(text) for text in halves]


@given(texts, st.booleans())
def test_redacting_twice_changes_nothing(text, keep_lines):
    once = redact(text, keep_lines=keep_lines)
    assert redact(once, keep_lines=keep_lines) == once


def test_a_secret_that_a_mask_brings_near_its_name_is_hidden_at_once():
    text = f"mysql <private>{'long ' * 100}</private> -pmaple4711"
    assert redact(text) == "mysql [private] -p[REDACTED]"


@given(st.text(st.characters(exclude_characters="=:<")))
def test_text_without_secrets_is_only_cleaned(text):
    assert redact(text) == clean(text)

import pytest

from subcon.redaction.redact import redact, redact_all


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>b</private> c", "a [private] c"),
        ("a <PRIVATE>b\nb</Private> c", "a [private] c"),
        ("a <private>b <private>b</private> b</private> c", "a [private] c"),
        ("a <private>never closed", "a [private]"),
        ("a </private> c", "a </private> c"),
    ],
)
def test_private_text_is_hidden(text, expected):
    assert redact(text) == expected


def test_an_unclosed_tag_hides_nothing_of_the_next_text():
    assert redact_all(["<private>a", "b</private>", "<private>c"]) == [
        "[private]",
        "b</private>",
        "[private]",
    ]

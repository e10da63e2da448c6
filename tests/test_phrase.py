import pytest

from subcon.phrase import Phrase


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("Jane Doe", "ask JANE  DOE."),
        ("Jane Doe", "ask Jane\nDoe"),
        ("Jane Doe", "> ask Jane\n> Doe"),
        ("Jane Doe", "  // ask Jane\n  // Doe"),
        ("Jane Doe", "    11→ask Jane\n    12→Doe"),
        ("Jane Doe", '"ask Jane\\nDoe"'),
        ("Jane Doe", "Jane\u00a0Doe"),
        ("Jane Doe", "\uff2a\uff41\uff4e\uff45 Do\u200be"),
        ("Jane\nDoe", "Jane Doe"),
        ("Jose\u0301", "Jos\u00e9"),
        ("Jane Doe", "Dear **Jane** Doe"),
        ("O'Brien-Doe", "O\u2019Brien\u2011Doe"),
        ("Straße", "STRASSE"),
        ("山田太郎", "山田\n太郎"),
    ],
)
def test_a_phrase_is_found_however_it_is_written(phrase, text):
    assert Phrase(phrase).is_in(text)


@pytest.mark.parametrize("text", ["Jane, Doe", "JaneDoe", "Jane met\nDoe", "J.ne Doe"])
def test_other_text_is_not_taken_for_it(text):
    assert not Phrase("Jane Doe").is_in(text)


def test_every_line_that_holds_a_part_of_it_goes():
    assert Phrase("jane doe").without("One\nAsk Jane\nDoe first\nTwo") == "One\nTwo"

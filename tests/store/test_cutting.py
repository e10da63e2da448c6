import pytest
from hypothesis import given
from hypothesis import strategies as st

from subcon.store.cutting import CHARACTERS, cut

SENTENCE = "This sentence is here to fill a passage with words."
PARAGRAPH = " ".join([SENTENCE] * 4)
ITEM = f"- {SENTENCE} {SENTENCE}"
CODE = "```\n" + "call(it)\n" * 30 + "```"


@pytest.mark.parametrize(
    ("parts", "between"),
    [
        ([PARAGRAPH, PARAGRAPH], "\n\n"),
        ([f"{ITEM}\n{ITEM}", f"{ITEM}\n{ITEM}"], "\n"),
        ([" ".join([SENTENCE] * 5), PARAGRAPH], " "),
        (["数据库迁移失败了。" * 33, "原因是锁超时。" * 9], ""),
        ([ITEM, f"## Why\n\n{PARAGRAPH}"], "\n"),
        ([PARAGRAPH, CODE, SENTENCE], "\n"),
        ([f"{PARAGRAPH} Run:\n\n```sh\ngit read-tree HEAD\n```"], ""),
    ],
)
def test_passages_end_where_a_reader_would_pause(parts, between):
    text = between.join(parts)
    assert [text[span.start : span.stop] for span in cut(text)] == parts


def test_a_passage_knows_its_heading_and_whether_it_is_code():
    spans = cut(f"## Cause\n{PARAGRAPH}\n\n{PARAGRAPH}\n\n**Fix:**\n{PARAGRAPH}\n{CODE}")
    assert [span[2:] for span in spans] == [
        *[("Cause", False)] * 2,
        ("Fix", False),
        ("Fix", True),
    ]


@given(st.lists(st.sampled_from([SENTENCE, CODE, "x" * 700, "```", "# A", ":", " ", "\n", "。"])))
def test_nothing_but_space_is_lost_and_no_passage_is_huge(pieces):
    text = "".join(pieces)
    parts = [text[span.start : span.stop] for span in cut(text)]
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert all(len(part) <= 2 * CHARACTERS for part in parts)

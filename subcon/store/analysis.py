"""What the index makes of a message. It needs no store, so any process can work it out."""

from collections.abc import Iterable

from subcon.store.cutting import cut
from subcon.store.postings import prior_steps
from subcon.store.words import indexable, is_plainly_english
from subcon.store.worth import brevity, worth
from subcon.values import FORGOTTEN, PROSE, WITHHELD, Kind, Message

# An error is never quoted, but someone who meets it again will paste it into a prompt.
_CUT_INTO_PASSAGES: frozenset[Kind] = PROSE | {"title", "name", "error"}

# These are plain tuples, since there are millions of them to make and to pass between processes.
Content = tuple[Kind, str, str]  # a message's kind, text and commits
Row = tuple[str, int]  # its words and its prior
PassageFields = tuple[float, int, int, str, bool]  # its worth, then its `Span`
# One row and no passage, or a row for each passage. Last come the languages besides English.
Analysis = tuple[list[Row], list[PassageFields], tuple[str, ...]]


def analyses_of(messages: Iterable[Message]) -> dict[Content, Analysis]:
    contents = {(m.kind, m.text, "\n".join(m.commits)) for m in messages}
    return {content: analyse(content) for content in contents}


def analyse(content: Content) -> Analysis:
    kind, text, commits = content
    if text in (FORGOTTEN, WITHHELD):
        return [], [], ()
    if kind not in _CUT_INTO_PASSAGES and not commits:
        return [(indexable(text, is_prose=False), prior_steps(max(0.5, brevity(text))))], [], ()
    rows: list[Row] = []
    passages: list[PassageFields] = []
    languages: set[str] = set()
    is_english = is_plainly_english(text)
    for span in cut(text):
        part = text[span.start : span.stop]
        value = worth(kind, span.start, part, is_code=span.is_code)
        words = indexable(part, is_prose=True)
        if commits and not span.start:
            words += f" {commits}"
        # FTS5 stems English itself.
        if kind in PROSE and not span.is_code and not (is_english and words.isascii()):
            words += f" {_stems(part, languages, skip_latin=is_english)}"
        rows.append((words, prior_steps(value * brevity(part))))
        passages.append((value, *span))
    return rows, passages, tuple(languages)


def _stems(part: str, met: set[str], *, skip_latin: bool) -> str:
    from subcon.store import languages  # slow to load, and English has no need of it

    met.update(found := languages.languages_of(part, skip_latin=skip_latin))
    return " ".join(languages.marked_stems(part, found))

import random

from tests.support.user import elements_in


def excerpts(output):
    return elements_in(output.context).findall("subcon_recall/excerpt")


def add_filler(user, count):
    """Sessions of made-up words at natural frequencies, with some of the prompts' words."""
    chance = random.Random(count)
    words = [f"word{number}" for number in range(5000)]
    for rank, word in enumerate(
        ["update", "check", "total", "readme", "screen", "tax", "narrow", "refund", "sidebar"]
    ):
        words[20 + 60 * rank] = word
    weights = [1 / (rank + 10) for rank in range(len(words))]
    for _ in range(count):
        said = chance.choices(words, weights, k=160)
        user.past_session(*(" ".join(said[start::4]) for start in range(4)))


def told(user, prompt, session=None):
    """What the hook tells a session, by default a new one, once all transcripts are stored."""
    user.run("sync", "--all")
    return (session or user.session()).prompt(prompt)

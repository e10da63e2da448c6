"""Made-up secrets, and the texts to put them in."""

import random
import string
from pathlib import Path


def noise(length, alphabet=string.ascii_letters + string.digits):
    """Built at run time, so that the repository holds nothing that looks like a key."""
    return "".join(random.Random(length).choices(alphabet, k=length))


GITHUB = "ghp_" + noise(36)
STRIPE = "sk_live_" + noise(24)
KEY_LINES = [noise(64)[n:] + noise(64)[:n] for n in range(5)]
KEY_HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"

HEX = "0123456789abcdef"
KEYS = (noise(24), noise(40), noise(32, HEX), noise(40, HEX))
PASSWORDS = ("maple4711", "Harbor#tiger42!", "Cobalt&owl7", noise(11) + "7", noise(32, HEX))


def lines_of(name):
    """The cases in a file beside this one, in which a written `\\n` is a line break."""
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines]

"""Leaving something for a session's next hook."""

from subcon.core.whisper.elements import reply_elements
from subcon.files import touch
from subcon.home import Home
from subcon.store import inbox
from subcon.store.database import Store

WAITING = "waiting"
KEPT_SECONDS = 7 * 86400


def post_reply(store: Store, session: str, root: str, sender: str, text: str) -> None:
    inbox.post(store, "reply", reply_elements(sender, text), session, root)


def flag_waiting(home: Home, session: str) -> None:
    """Tell the session's tool hook that it is worth opening the store."""
    touch(home.session_file(WAITING, session))

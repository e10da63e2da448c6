"""Recall by meaning, if it is on and can be had. Without it, words do the work alone."""

from typing import TYPE_CHECKING

from subcon.core.notices import Notice
from subcon.core.recall.query import is_foreign
from subcon.errors import SubconError
from subcon.home import Home
from subcon.settings import Settings
from subcon.store.database import Store
from subcon.store.shortlist import Scope

if TYPE_CHECKING:
    from subcon.core.recall.closeness import Closeness


class Meaning:
    def __init__(self, home: Home, settings: Settings) -> None:
        self._home, self._choice = home, settings.meaning
        self.problems: list[Notice] = []

    def closeness(self, store: Store, text: str, scope: Scope) -> "Closeness | None":
        """This loads the model, so a hook asks only where the answer could change."""
        if self._choice == "off":
            return None
        from subcon.embedding.loading import load_model, usable_model
        from subcon.store import vectors

        try:
            files = usable_model(self._home, self._choice)
            if not files.is_multilingual() and is_foreign(store, text):
                return None  # to an English model, all text in another language is alike
            blocks = vectors.sketches_of(store, files.identity, scope.project)
            blocks = [b for b in blocks if scope.sessions is None or b.session in scope.sessions]
            if not blocks:
                return None
            model = load_model(files)
        except SubconError as error:
            self.problems.append(Notice(f"Recall goes by words alone. {error}", each_session=False))
            return None
        from subcon.core.recall.closeness import Closeness

        return Closeness(store, model, text, scope, blocks)

"""Failures that the user can act on. A message names the cause and any remedy."""


class SubconError(Exception):
    """Shown as one line, without a traceback."""


class StoreBusyError(SubconError):
    """Another process holds the store. Trying later is the remedy."""


class StoreNotReadyError(SubconError):
    """The store needs upgrading, repairing or an erasure finished before anything may use it."""


class AgentError(SubconError):
    """A request to an agent failed. Unless a subclass says otherwise, it may have arrived."""

    def __init__(
        self,
        message: str,
        *,
        lasting: bool = False,
        account_wide: bool = False,
        retry_after: float = 0,
        tokens: int = 0,
    ) -> None:
        super().__init__(message)
        self.lasting = lasting  # waiting will not mend it, so the user is told at once
        self.account_wide = account_wide  # as when there is no credit, or no login
        self.retry_after = retry_after
        self.tokens = tokens  # what the failed attempt cost

    @property
    def concerns_all(self) -> bool:
        """Would every other session's turn fail in the same way?"""
        is_general = isinstance(self, ThrottledError | KeyRefusedError)
        return is_general or self.account_wide or self.retry_after > 0

    def as_a(self, kind: type["AgentError"]) -> "AgentError":
        """The same failure, for a caller who knows better whether the turn has arrived."""
        return kind(
            str(self),
            lasting=self.lasting,
            account_wide=self.concerns_all,
            retry_after=self.retry_after,
            tokens=self.tokens,
        )


class RefusedError(AgentError):
    """The request certainly had no effect."""


class KeyRefusedError(RefusedError):
    """The server does not accept the key."""


class ThrottledError(RefusedError):
    """We have passed the server's rate limit."""


class MissingError(RefusedError):
    """The server has no such agent, conversation or block."""


class RejectedError(RefusedError):
    """The server objects to the content itself, so sending it again would fail again."""


FORESEEN = (SubconError, OSError, ImportError)


def cause_of(error: BaseException) -> str:
    """For the user. An unforeseen error may quote a transcript, so it is not repeated."""
    if isinstance(error, ImportError):
        library = error.name or "a library"
        return f"Python cannot load {library}. Reinstall subcon, then run `subcon install`."
    if isinstance(error, FORESEEN):
        return str(error)
    return f"Unexpected {type(error).__name__}, which is a bug. `subcon status --log` shows where."

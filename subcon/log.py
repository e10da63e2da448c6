"""The bounded log. It records what happened to sessions, never what was said in them."""

import logging
import traceback
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path

from subcon.errors import FORESEEN, cause_of
from subcon.files import private_opener

MAX_BYTES = 500_000


class _PrivateHandler(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        return open(self.baseFilename, "a", encoding="utf-8", opener=private_opener)


def start_log(path: Path) -> None:
    handler = _PrivateHandler(path, maxBytes=MAX_BYTES, backupCount=1, delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s [%(process)d] %(message).2000s"))
    logger = logging.getLogger("subcon")
    logger.handlers = [handler]
    logger.setLevel(logging.INFO)
    logging.raiseExceptions = False  # a full disk must not turn logging into the failure


def log_files(path: Path) -> list[Path]:
    """Oldest first."""
    return [file for file in (path.with_name(f"{path.name}.1"), path) if file.exists()]


def drop_lines(path: Path, text: str) -> None:
    for file in log_files(path):
        lines = file.read_text("utf-8", "replace").splitlines(keepends=True)
        file.write_text("".join(line for line in lines if text not in line), "utf-8")


def log_failure(activity: str, error: BaseException) -> None:
    """Log an error. An unforeseen one may quote a transcript, so it gives only type and place."""
    if isinstance(error, FORESEEN):
        detail = cause_of(error)
    else:
        frames = traceback.extract_tb(error.__traceback__)[-6:]
        places = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
        detail = f"unexpected {type(error).__name__} at {places}"
    logging.getLogger("subcon").error("%s failed: %s", activity, detail)

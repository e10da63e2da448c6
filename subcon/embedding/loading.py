"""Loading the chosen model, whose libraries are slow to import and may not be installed."""

import os
import sys
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from subcon.embedding.files import ModelFiles, download, find_model
from subcon.errors import SubconError
from subcon.home import Home
from subcon.markup import one_line

if TYPE_CHECKING:
    from subcon.embedding.model import Model


def set_up_model(home: Home, choice: str) -> None:
    """Try it, and download it if it is missing or damaged."""
    _require_libraries()
    try:
        load_model(find_model(home, choice))
    except SubconError:
        if os.path.isabs(choice):
            raise
        download(home, choice)
        load_model(find_model(home, choice))


def usable_model(home: Home, choice: str) -> ModelFiles:
    """Its files, if the libraries are there too. This imports none of them."""
    _require_libraries()
    return find_model(home, choice)


@cache
def load_model(files: ModelFiles) -> "Model":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting more takes longer than our sums
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read as the runtime is imported
    try:
        from subcon.embedding.model import Model

        return Model(files)
    except Exception as error:  # the runtime's errors have no common base
        raise SubconError(f"Cannot load {files.network}: {one_line(str(error))}") from error


def _require_libraries() -> None:
    if sys.flags.no_site:  # a hook skips it, and so sees no installed package
        import site

        site.main()
    if not all(map(find_spec, ("huggingface_hub", "numpy", "onnxruntime", "tokenizers"))):
        raise SubconError(
            "Recall by meaning needs an extra: `pip install '.[meaning]'` in the clone."
        )

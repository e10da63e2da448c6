"""A model's files: where they are, and fetching them. Nothing here loads the model."""

import os
from pathlib import Path
from typing import NamedTuple

from subcon.errors import SubconError
from subcon.files import make_private_folder
from subcon.home import Home

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_TOKENIZER = "tokenizer.json"
_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class ModelFiles(NamedTuple):
    network: Path
    tokenizer: Path
    identity: str  # vectors can be compared only if this was the same for both

    def is_multilingual(self) -> bool:
        """A vocabulary for English alone takes under 1 MB, and one for many languages 9 or more."""
        return self.tokenizer.stat().st_size > 2_000_000


def find_model(home: Home, choice: str) -> ModelFiles:
    """`choice` is "on", a folder, or a name on the Hugging Face Hub."""
    folder = _folder(home, choice)
    networks = [folder / name for name in _NETWORKS if os.path.isfile(folder / name)]
    if not (networks and os.path.isfile(folder / _TOKENIZER)):
        raise SubconError(
            f"{folder} lacks {_TOKENIZER} or model.onnx. Choose a model with"
            " `subcon config set meaning`, which also downloads it."
        )
    status = networks[0].stat()
    return ModelFiles(
        networks[0], folder / _TOKENIZER, f"{status.st_size:x}-{status.st_mtime_ns:x}"
    )


def download(home: Home, choice: str) -> None:
    """Afresh. The hub's client shows the progress."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    name, folder = _name(choice), _folder(home, choice)
    make_private_folder(folder)
    try:
        hf_hub_download(name, _TOKENIZER, local_dir=folder, force_download=True)
        for network in _NETWORKS:
            try:
                hf_hub_download(name, network, local_dir=folder, force_download=True)
            except RemoteEntryNotFoundError:
                continue
            return
    except Exception as error:  # those of its HTTP client share no base with its own
        reason = str(error).strip().partition("\n")[0]
        raise SubconError(f"Cannot download {name}: {reason}") from error
    raise SubconError(f"{name} has no ONNX file. Name a model that has one.")


def _name(choice: str) -> str:
    return DEFAULT_MODEL if choice == "on" else choice


def _folder(home: Home, choice: str) -> Path:
    if os.path.isabs(choice):
        return Path(choice)
    return home.state / "models" / _name(choice).replace("/", "--")

"""Turning text into a vector, on one core of this machine."""

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from subcon.embedding.files import ModelFiles

Vector = NDArray[np.float32]

_MOST_TOKENS = 128


class Model:
    def __init__(self, files: ModelFiles) -> None:
        self.identity = files.identity
        tokenizer = Tokenizer.from_file(str(files.tokenizer))
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # a hook's stderr would reach the user
        onnxruntime.disable_telemetry_events()
        self._network = onnxruntime.InferenceSession(
            files.network, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._network.get_inputs()]
        self.dimensions = len(self.embed("a"))  # which also shows that it is a model of this kind

    def embed(self, text: str) -> Vector:
        """The mean of its tokens' vectors, of length 1. On a CPU, batches would be no faster."""
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        tokens = self._network.run(None, {name: given[name] for name in self._inputs})[0][0]
        total: Vector = tokens.sum(axis=0)
        return total / max(np.linalg.norm(total), np.float32(1e-9))

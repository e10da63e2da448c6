"""An ONNX model of a few words, in which those of one group mean the same."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_DIMENSIONS = 96


def write_model(folder, *groups):
    words = {word: number for number, group in enumerate(groups, 1) for word in group.split()}
    vocabulary = {word: id for id, word in enumerate(["[UNK]", *words])}
    meanings = np.random.default_rng(0).normal(size=(len(groups) + 1, _DIMENSIONS))
    table = meanings[[0, *words.values()]].astype(np.float32)
    table[0] *= 0.01
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])],
        "toy",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, None, _DIMENSIONS])],
        [numpy_helper.from_array(table, "table")],
    )
    folder.mkdir(exist_ok=True)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, folder / "model.onnx")
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder

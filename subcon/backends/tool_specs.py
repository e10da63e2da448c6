"""A tool is a struct: its name and docstring describe it, and its fields are the arguments."""

from typing import TypeVar

import msgspec

from subcon.backends.base import ToolSpec

T = TypeVar("T", bound=msgspec.Struct)


def spec_of(tool: type[msgspec.Struct]) -> ToolSpec:
    name = tool.__name__
    return ToolSpec(name, tool.__doc__ or "", msgspec.json.schema(tool)["$defs"][name])


def parse_call(tool: type[T], arguments: str) -> T:
    return msgspec.json.decode(arguments or "{}", type=tool, strict=False)

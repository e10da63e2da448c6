"""What the hook entry tells from a payload without parsing it. This module imports nothing."""


def is_payload(data: bytes) -> bool:
    return b'"session_id"' in data


def is_tool_call(payload: bytes) -> bool:
    # Inside a JSON string the quotes would be escaped, so no prompt can look like this.
    return b'"tool_name":' in payload

"""Reading a transcript with no process."""

import io


def read_with(client, data, cursor=None):
    """The messages in the bytes, and the reader that found them."""
    reader = client.reader(io.BytesIO(data), cursor)
    return [message for chunk in reader.chunks() for message in chunk], reader


def line_by_line(client, lines):
    """After each line, the messages so far and the reader, which began at the last one's cursor."""
    messages, cursor = [], None
    for count in range(1, len(lines) + 1):
        added, reader = read_with(client, b"".join(lines[:count]), cursor)
        messages, cursor = messages + added, reader.cursor()
        yield messages, reader

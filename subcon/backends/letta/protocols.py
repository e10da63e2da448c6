"""Which protocol a URL speaks. Each is imported only when it is needed, as both are slow to."""

from subcon.backends.letta.server import Server
from subcon.settings import LETTA_CLOUD, is_websocket


def open_server(url: str, key: str | None) -> Server:
    if is_websocket(url) or (url != LETTA_CLOUD and _is_app_server(url, key)):
        from subcon.backends.letta.app_server.server import AppServer

        return AppServer(url, key)
    from subcon.backends.letta.rest.server import RestServer

    return RestServer(url, key)


def _is_app_server(url: str, key: str | None) -> bool:
    from subcon.backends.letta.rest.connection import Connection

    connection = Connection(url, key)
    status, body = connection.look_at("/app-server-info")
    if status == 401:  # either kind may want another key, but only one has the REST API's routes
        return connection.look_at("/v1/health/")[0] == 404
    return status == 200 and "app_server_info" in body

"""Listen on an address, and serve the survey there."""

import re
import socket
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from threading import Thread

import uvicorn
from fastapi import FastAPI
from threadpoolctl import threadpool_limits

from pivotfit import checks
from pivotfit.errors import InputError, Option, PivotfitWarning
from pivotfit.names import quoted
from pivotfit.survey.opening import ORGANISER
from pivotfit.survey.store import Store


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any free one."""
    if not host.strip():  # the socket would take it for every interface
        raise InputError(Option("host"), " is empty. Give an address, or leave it out to listen on this machine only.")
    if checks.whole("port", port, 0) > 65535:
        raise InputError(Option("port"), f" must be at most 65535, not {port}.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        problem = f"Cannot listen on {host}, port {port}: {error.strerror}. Stop the survey if it is running already"
        raise InputError(problem, ", or give another ", Option("port"), " or ", Option("host"), ".") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each body waits for its header's receipt
    return listener


def address_of(listener: socket.socket, public_url: str | None) -> str:
    """Where a browser finds the listener. One that listens on all interfaces goes by the machine's name."""
    host, port = listener.getsockname()[:2]
    if not ip_address(host).is_loopback:
        warnings.warn(
            "Other machines can reach this survey over plain HTTP, so anyone who watches the network can read the "
            "links. Outside a network that you trust, put an HTTPS proxy in front of it.",
            PivotfitWarning,
            stacklevel=2,
        )
    if public_url is not None:
        if not re.fullmatch(r"https?://[^\s/?#][^\s?#]*", public_url):
            problem = f" is {quoted(public_url)}. Give an address like https://example.org/survey."
            raise InputError(Option("public_url"), problem)
        return public_url.rstrip("/")
    if ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def links(store: Store, address: str) -> dict[str, str]:
    """Each expert's link, and last the organiser's."""
    experts = {name: f"{address}/expert/{token}" for name, token in store.tokens.items()}
    return experts | {ORGANISER: f"{address}/organiser/{store.organiser_token}"}


@contextmanager
def serving(app: FastAPI, listener: socket.socket) -> Iterator[None]:
    """Serve in a thread until the block ends. There is no access log, since every path holds a token."""
    config = uvicorn.Config(
        app,
        access_log=False,
        log_config=None,
        log_level="warning",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=([listener],), daemon=True)
    with threadpool_limits(1, user_api="blas"):  # requests come side by side, and each is small
        thread.start()
        try:
            yield
        finally:
            server.should_exit = True
            thread.join()

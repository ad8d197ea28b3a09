"""`lyrae serve`"""

import argparse
import ipaddress
import socket
import sys
import warnings
from importlib import import_module

from lyrae.cli.options import add_model_argument
from lyrae.errors import InputError, needs_extra

_SHUTDOWN_SECONDS = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s; 0 takes a free one")
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="where to listen (default: this machine only). With 0.0.0.0 the whole network may use it",
    )
    add_model_argument(parser)


def run(args: argparse.Namespace) -> None:
    with needs_extra("web"):
        import uvicorn

        # FastAPI would only miss these later, and with a traceback.
        for needed in ("bokeh", "python_multipart"):
            import_module(needed)
        from lyrae.web.app import create_app

    machine = socket.gethostname()
    listener = _listen(args.host, args.port)
    address, port = listener.getsockname()[:2]
    private = ipaddress.ip_address(address).is_loopback
    app = create_app(args.model, names=[args.host] if private else [args.host, machine, socket.getfqdn()])
    if not private:
        warnings.warn("there is no password: anyone who can reach this address can run jobs", stacklevel=1)
    shown = machine if ipaddress.ip_address(address).is_unspecified else address
    shown = f"[{shown}]" if ":" in shown else shown
    print(f"lyrae is at http://{shown}:{port}/ (Ctrl-C stops it)", file=sys.stderr, flush=True)
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=_SHUTDOWN_SECONDS)
    uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {cause}. Try another --port") from None
    # Without this, which connections inherit, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

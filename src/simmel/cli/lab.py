"""The command that opens the lab. Its docstring is the help text."""

import os
import sys
import threading
import webbrowser
from typing import Annotated

from typer import Argument, Option, echo

from simmel.cli.options import open_model


def lab(
    file: Annotated[str | None, Argument(metavar="[FILE]", help="A model file, or the name of an example.")] = None,
    port: Annotated[int, Option(metavar="N", help="On 127.0.0.1. With 0, any free one.")] = 8765,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Change a model by hand on a local page, and watch the answer."""
    from simmel.lab.server import Server

    server = Server(port, None if file is None else open_model(file))
    try:
        echo(f"The lab is at {server.url} (Ctrl-C stops it)")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()
    except KeyboardInterrupt:
        sys.stdout.flush()
        os._exit(0)  # a normal exit would wait for any thread that is compiling

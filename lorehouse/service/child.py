"""Where each child of `serve` starts. Parsing workers import this too, so it imports little."""

import gc
import os
import sys
from pathlib import Path


def main(role: str, code_socket: str, number: str = "0") -> None:
    """`number` is the code server's niceness, or the descriptor that the UI listens on."""
    if role == "code":
        os.nice(int(number))  # Before any thread starts. Run workers inherit it.
    gc.set_threshold(200_000, 50, 100)  # The default collects all through Dagster's imports.
    from connectors.error_reports import report_error
    from lorehouse.service.supervisor import READY_VARIABLE
    from pipelines import processes
    from warehouse.errors import LorehouseError
    from warehouse.workspace import Workspace

    workspace, ready = Workspace.from_environment(), Path(os.environ[READY_VARIABLE]).touch
    try:
        if role == "code":
            processes.run_code_server(workspace, code_socket, ready)
        elif role == "daemon":
            processes.run_daemon(workspace, code_socket, ready)
        else:
            import socket

            import uvicorn

            from lorehouse.http.guards import LocalOnly

            with processes.ui_app(workspace, code_socket) as app:
                server = uvicorn.Server(uvicorn.Config(LocalOnly(app), log_level="warning"))
                ready()
                server.run([socket.socket(fileno=int(number))])
    except KeyboardInterrupt:
        pass  # What Dagster turns SIGTERM into.
    except LorehouseError as error:
        sys.exit(f"error: {error}")
    except Exception as error:
        report_error(workspace, error, f"lorehouse.service.{role}")
        raise


if __name__ == "__main__":
    main(*sys.argv[1:])

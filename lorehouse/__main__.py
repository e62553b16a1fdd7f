"""`python -m lorehouse`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # `-m` puts the current folder first, and a project may have its own `warehouse` package.
    if not sys.flags.safe_path and Path(sys.path[0]) != Path(__file__).parents[1]:
        del sys.path[0]
    from lorehouse.cli.app import main

    main()

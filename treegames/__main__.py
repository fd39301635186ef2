"""Run the command line as `python -m treegames`."""

from treegames.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())

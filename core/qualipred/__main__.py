"""``python -m qualipred`` is the ``qualipred`` command."""

from qualipred.cli.main import main

if __name__ == "__main__":
    main()

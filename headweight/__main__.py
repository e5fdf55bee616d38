"""`headweight` and `python -m headweight`."""

from headweight.cli.main import main

if __name__ == "__main__":
    main()

"""`python -m lab2` is the `lab2` command."""

from .course.cli import main

if __name__ == "__main__":
    raise SystemExit(main())

"""`python -m sketchspace`."""

from sketchspace.cli import main

if __name__ == "__main__":
    main()

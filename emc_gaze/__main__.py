"""`python -m emc_gaze`."""

from emc_gaze.cli import main

if __name__ == "__main__":
    main()

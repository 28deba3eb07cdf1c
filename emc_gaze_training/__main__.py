"""`python -m emc_gaze_training`, which is what `torchrun` needs."""

from emc_gaze_training.cli import main

if __name__ == "__main__":
    main()

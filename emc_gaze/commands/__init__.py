"""The verbs of `emc-gaze`."""

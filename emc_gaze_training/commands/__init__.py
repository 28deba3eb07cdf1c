"""The verbs of `emc-gaze-train`."""

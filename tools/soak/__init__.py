"""An hour of visitors and faults through the one-process tracker, to show leaks."""

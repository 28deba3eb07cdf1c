"""Accuracy on session files, measured through the runtime's own code. Only training jobs import torch."""

"""The simulator, the networks, and their training and export."""

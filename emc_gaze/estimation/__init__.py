"""From faces to features: the networks and their schedule."""

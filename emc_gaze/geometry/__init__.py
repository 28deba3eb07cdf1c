"""Cameras, screens, heads and the frames between them."""

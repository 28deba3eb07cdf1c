"""Versioned, pickle-free files for profiles and sessions."""

"""Episodic meta-training through the ridge solve."""

"""Versioned, pickle-free files for profiles and sessions."""

from emc_gaze.storage.profile import ProfileFolder
from emc_gaze.storage.samples import Sample
from emc_gaze.storage.session import Session, load_session, save_session

__all__ = ["ProfileFolder", "Sample", "Session", "load_session", "save_session"]

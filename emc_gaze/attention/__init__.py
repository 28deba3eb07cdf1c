"""What people look at, and their fixations and blinks. Each class reads the tracker's gazes frame by frame."""

from emc_gaze.attention.blinks import Blink, BlinkTracker
from emc_gaze.attention.fixations import Fixation, FixationTracker
from emc_gaze.attention.focus import Attention, AttentionEvent, AttentionTracker
from emc_gaze.attention.joint import JointAttention, JointAttentionTracker
from emc_gaze.attention.targets import CAMERA, SCREEN, AttentionTarget, in_trial
from emc_gaze.attention.targets_file import load_targets

__all__ = [
    "CAMERA",
    "SCREEN",
    "Attention",
    "AttentionEvent",
    "AttentionTarget",
    "AttentionTracker",
    "Blink",
    "BlinkTracker",
    "Fixation",
    "FixationTracker",
    "JointAttention",
    "JointAttentionTracker",
    "in_trial",
    "load_targets",
]

# The calibration of the largest face in view, and what the calibration node is doing.

string routine       # The one under way; else empty.
bool calibrated
string profile_name  # Empty until the calibration is saved.
float64 error_deg    # As in Report; NaN when unknown.
Screen screen        # The screen that gaze points refer to.
uint32 clicks        # Clicks accepted so far.
float64 click_blend  # 0..1: the share of what was learnt from them.
string[] profiles    # The saved profiles.
string session_dir   # Where recordings go.

# The calibration of the largest face in view, and what the calibration node is doing. With nobody in view, it is of
# the only calibration there is. Requests that name no face mean the same one.

string routine       # The one under way; else empty.
int32 face_id -1     # The largest face; -1 with nobody in view.
bool calibrated
string standing      # Why or why not, as one word: see "Whose profile it is" in docs/calibration.md.
string note          # The same as a sentence for a person.
string profile_name  # Empty until the calibration is saved.
float64 error_deg    # As in Report; NaN when unknown.
Screen screen        # The screen that gaze points refer to.
uint32 clicks        # Clicks accepted so far.
float64 click_blend  # 0..1: the share of what was learnt from them.
string[] profiles    # The saved profiles.
string session_dir   # Where recordings go.

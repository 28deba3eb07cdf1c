# The target to show now. When the routine ends, a last cue with step_count 0 says to show nothing.

uint32 step                 # From 0.
uint32 step_count
string task                 # What the person does: rest, measure, follow or move_head.
ScreenPoint point
ScreenPoint velocity_per_s  # Lets a display move the target smoothly between cues.
float64 progress            # 0..1 within the step.
bool collecting             # False while the person is given time to read and to find the target.
string instruction          # A sentence for the person.
string obstacle             # Why frames do not count at the moment; empty when they do.

# A look at a target, or a click. With CalibrationMemory, it lets a bag repeat what the calibration node did.

uint8 version 2         # Of this message's meaning. A reader refuses a later one.
std_msgs/Header header  # The latest frame that the node had seen.
string source           # Random, and new with each start of the node.
string kind             # What a look was for: calibration, validation, touch_up or recording. Or click, or forget_clicks.
int32 face_id -1        # Who looked or clicked; -1 if nobody was seen.
Target target           # What was shown or clicked. Of a moving target, where it started.
Screen screen           # Where it was shown.
uint32 index            # The target's number, as in reports.
uint32 step             # Within the routine, from 0.
uint32 step_count       # 0 outside a routine.
uint32 attempts         # More than 1 once the target has been redone.
uint32 lost             # Frames without a valid gaze.
Sample[] samples        # The frames that were kept.

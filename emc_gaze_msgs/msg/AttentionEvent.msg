# A person has begun or ceased to attend to a target. Every start is followed by its end.

std_msgs/Header header         # Of the image in which this became certain.
int32 face_id                  # As in Gaze.
string target                  # A target's name, "camera" or "face_<id>".
bool ended                     # False at the start, true at the end.
builtin_interfaces/Time start  # When the gaze came to the target.
float64 duration_s             # Seconds: so far, or in all.

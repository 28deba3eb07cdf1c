# Both lids have closed and opened again, briefly. That is known once they are open, so start and end come together.

std_msgs/Header header         # Of the image in which this became certain.
int32 face_id                  # As in Gaze.
bool ended                     # False at the start, true at the end.
builtin_interfaces/Time start  # The first frame with closed eyes.
float64 duration_s             # Seconds until they were open again. 0 at the start.

# A person's eyes have closed, or have opened again. Every start is followed by its end.

std_msgs/Header header         # Of the image in which this became certain.
int32 face_id                  # As in Gaze.
bool ended                     # False at the start, true at the end.
builtin_interfaces/Time start  # The first frame with closed eyes.
float64 duration_s             # Seconds until they were open again, or the face was lost. 0 at the start.

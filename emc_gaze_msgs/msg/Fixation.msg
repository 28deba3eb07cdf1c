# A person's gaze has come to rest, or has left again. Every start is followed by its end.

std_msgs/Header header           # Stamp: the image in which this became certain. Frame: fixed_frame, else the optical.
int32 face_id                    # As in Gaze.
bool ended                       # False at the start, true at the end.
builtin_interfaces/Time start    # The fixation's first frame.
float64 duration_s               # Seconds from its first frame to its latest.
geometry_msgs/Point origin       # The eyes' mean position, in metres.
geometry_msgs/Vector3 direction  # The mean gaze, a unit vector.
bool has_point                   # False when a ray missed the screen's plane.
ScreenPoint point                # The mean point on that plane. NaN when there is none.

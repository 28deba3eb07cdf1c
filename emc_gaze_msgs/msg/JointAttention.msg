# Two or more people have begun or ceased to attend to one target. Every start is followed by its end.
# When someone joins or leaves the group, one episode ends and the next starts.

std_msgs/Header header         # Of the image in which this became certain.
string target                  # A target's name, "camera" or "face_<id>".
int32[] face_ids               # As in Gaze, in rising order.
bool ended                     # False at the start, true at the end.
builtin_interfaces/Time start  # When the last of them came to the target.
float64 duration_s             # Seconds: so far, or in all.

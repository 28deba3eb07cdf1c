# One frame of a person who looks at a known target.

std_msgs/Header header  # The image's capture time.
Face face
Target target           # In the camera's optical frame, or on the screen.
uint32 target_index     # Frames of one look share it.
string phase            # grid for a still calibration target; else as in a session file.

# What one person attends to in one frame.

int32 face_id            # As in Gaze.
string target            # A target's name, "camera", "face_<id>", or empty for none of them.
float64 probability      # 0..1: that the person looks at it, or with an empty target at none.
float64 dwell_s          # Seconds since attention came to it.
bool mutual              # Whether the target is a face that attends to this one.
bool head_only           # Whether the eyes are too small or turned away, so that the head's direction stands in.
string[] candidates      # Every target with a probability of 0.01 or more, the most probable first.
float64[] probabilities  # 0..1, one for each candidate.
int32[] shared_with      # The other faces that attend to the same target.

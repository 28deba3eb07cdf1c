# One network branch's output on one frame, with the pose in which it was taken.
# The optical frame has x right, y down, z forward. The view frame is that frame, aimed between the eyes and rolled so
# that they are level. Yaw is positive toward the image's right, pitch upward, and roll clockwise in the image.

float64[6] head_state         # Optical frame: the eyes' x, y, z in metres, then head yaw, pitch, roll in radians.
float64[9] optical_from_view  # Rotation matrix, row by row.
float32[2] angles_rad         # Uncalibrated gaze yaw and pitch in the view frame, in radians.
float32[] embedding           # Unitless input of the ridge head.
float32[] pixels              # Blurred, standardised eye pixels, unitless. Empty for a branch that sees none.
float32[2] spread_rad         # Expected error along one axis, before and after calibration, in radians.
float64 visibility            # 0..1: the belief that open eyes are in view.

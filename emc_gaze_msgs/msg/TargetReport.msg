# How the gaze did at one target of a routine. The four errors are NaN when there is no sample.

uint32 index               # Names the target to the redo routine.
string name                # Its place in words, such as "top left".
ScreenPoint point
uint32 samples             # Frames with a valid gaze.
uint32 lost                # Frames without one.
uint32 attempts            # More than 1 once it has been redone.
float64 accuracy_deg       # The mean error. In a calibration, that of a fit which left this target out.
float64 accuracy_cm
float64 precision_deg      # The RMS scatter about the mean gaze.
float64 precision_cm
ScreenPoint[] gaze_points  # In a validation, each frame's gaze.
string problem             # A sentence if the target is bad; else empty.

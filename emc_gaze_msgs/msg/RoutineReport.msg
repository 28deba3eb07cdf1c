# The outcome of a routine. A figure that it did not measure is NaN.

string kind                # calibration, validation, touch_up or recording.
uint32 samples             # Frames with a valid gaze.
uint32 lost                # Frames without one.
TargetReport[] targets
float64 accuracy_deg       # Means over the targets. A validation includes its bad targets; a calibration does not.
float64 accuracy_cm
float64 precision_deg
float64 precision_cm
string grade               # good up to 2.5 degrees, fair up to 4.5, else poor; empty when there is no accuracy.
float64[2] screen_size_cm  # The width and height that the centimetres rest on.
string[] notes             # Sentences for a person.
string path                # A recording's file, on the calibration node's machine.

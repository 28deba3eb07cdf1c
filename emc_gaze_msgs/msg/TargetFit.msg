# How well one target agrees with the others.

uint32 index       # As calibration/collect returned it.
Target target      # As it was requested.
uint32 samples     # The number of frames kept.
float64 error_deg  # The angle between the target and the gaze of a fit that left it out, in degrees.
bool suspect       # The person seems to have looked elsewhere, so the target carries no weight.

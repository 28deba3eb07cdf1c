# The quality of a calibration.

float64 error_deg    # The mean of error_deg over trusted targets, in degrees. NaN with fewer than three.
TargetFit[] targets  # One for each target.

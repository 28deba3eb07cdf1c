# A point in the screen's plane, from the screen's top-left corner. Values outside 0..1 lie beside the screen.

float64 x  # In screen widths, positive toward the viewer's right.
float64 y  # In screen heights, positive downward.

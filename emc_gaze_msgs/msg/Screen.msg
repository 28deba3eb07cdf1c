# A display. What is left at zero is guessed: a laptop's screen, just under the camera.

uint32 width_px   # Width in pixels.
uint32 height_px  # Height in pixels.
float64 width_m   # Width in metres, or 0.
float64 height_m  # Height in metres, or 0.

# The screen's centre in the camera's optical frame (x right, y down, z forward), in metres.
geometry_msgs/Point center

# Turns the screen's axes (x to the viewer's right, y down, z away from the viewer) into the optical frame.
# The default faces the way that the camera does.
float64[4] orientation_xyzw [0.0, 1.0, 0.0, 0.0]

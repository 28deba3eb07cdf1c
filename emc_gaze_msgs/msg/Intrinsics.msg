# The pinhole camera of one image: from CameraInfo when there is one, else from the field of view.
# Pixel (0, 0) is the image's top-left corner; x runs right and y down.

uint32 width_px       # The image's width in pixels.
uint32 height_px      # The image's height in pixels.
float64 fx_px         # Focal length along x, in pixels.
float64 fy_px         # Focal length along y, in pixels.
float64 cx_px         # The principal point's x, in pixels.
float64 cy_px         # The principal point's y, in pixels.
float64[] distortion  # Unitless coefficients in OpenCV's order. Empty for none.
bool equidistant      # Whether they are the four of a fisheye lens.

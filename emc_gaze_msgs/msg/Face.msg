# One face in one frame. Pixel (0, 0) is the image's top-left corner; x runs right and y down.

int32 face_id                 # Stays the same while this face is followed. It names nobody.
bool blinking                 # Whether the eyes are closed.
bool carried                  # Whether optical flow moved the last mesh here, so that only the pixels show new gaze.
string backend                # The landmark back end's name.
Intrinsics intrinsics         # The camera that the pixel values refer to.
float32[1434] landmarks_px    # x, y, z in pixels for each of MediaPipe's 478 points; z grows away from the camera.
sensor_msgs/Image eye_region  # Both eyes, rgb8, at the camera's resolution. Empty when eye pixels are not kept.
uint32 eye_region_left_px     # The region's left edge in the image, in pixels.
uint32 eye_region_top_px      # The region's top edge in the image, in pixels.
bool mirrored                 # The landmarks node's parameter of this name.
int16 rotation_deg -1         # Likewise. -1 when neither is known.
sensor_msgs/Image face_crop   # The whole face, rgb8, upright in the view frame. Only for a face network; else empty.
string network                # In a calibration's sample: the fingerprint of the face network that read this face.
float32[] network_angles_rad  # Its yaw and pitch in the view frame, which are kept in place of the crop.

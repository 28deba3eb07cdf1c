# Something that people may look at: a point, a sphere (give radius_m), a rectangle (give width_m and height_m) or an
# area of the screen (give screen_polygon).

string name              # Unique. A target named "camera" replaces the built-in one; "face_<id>" is reserved.
string frame_id          # The TF frame of pose. Empty for the camera's optical frame.
geometry_msgs/Pose pose  # The centre, in metres. A rectangle lies in this pose's x-y plane, and has two sides.
float64 radius_m         # A sphere's radius in metres, else 0.
float64 width_m          # A rectangle's extent along x in metres, else 0.
float64 height_m         # A rectangle's extent along y in metres, else 0.
ScreenPoint[] screen_polygon  # The corners of an area of the screen, in place of a pose and a size; else empty.

# Where one person looks in one frame.
# 3D values are in header.frame_id, the camera's optical frame: x right, y down, z forward.

uint8 OK = 0
uint8 BLINK = 1           # Both lids have just closed. If they stay so, the reason becomes EYES_CLOSED.
uint8 EYES_HIDDEN = 2     # The eyes are covered or cannot be made out. After a moment, the direction is the head's.
uint8 EYES_TOO_SMALL = 3  # The direction is the head's.
uint8 HEAD_TURNED = 4     # The direction is the head's.
uint8 EYES_CLOSED = 5     # The lids have been down for longer than a blink. The direction is the head's.

std_msgs/Header header                # The image's capture time and frame id.
int32 face_id                         # Stays the same while the face is followed. It names nobody.
bool valid                            # Whether the eyes were measured in this frame.
uint8 reason                          # Why not: one of the constants above.
bool calibrated                       # Whether a profile was applied.
bool has_point                        # False when the ray misses the screen's plane.
ScreenPoint point                     # Where the ray meets that plane, not clamped. NaN when it does not.
geometry_msgs/Point origin            # Between the eyes, in metres.
geometry_msgs/Vector3 direction       # Unit vector. Near (0, 0, -1) for someone who looks into the camera.
geometry_msgs/Vector3 head_direction  # Unit vector out of the face.
float64 radius_rad                    # Nine times in ten the true direction should lie within this angle of direction.

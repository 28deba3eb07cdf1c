# What a person is asked to look at.

ScreenPoint point             # A point of the screen, used unless use_position is set.
bool use_position             # Whether the target is a position in space.
geometry_msgs/Point position  # In the camera's optical frame (x right, y down, z forward), in metres.

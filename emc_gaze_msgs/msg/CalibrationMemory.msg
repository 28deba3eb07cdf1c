# Every calibration in use, sent at each change. It outlives the calibration node in another node's memory, and in a bag.

uint8 version 2         # Of this message's meaning. A reader refuses a later one.
std_msgs/Header header  # The latest frame that the node had seen.
string source           # Random, and new with each start of the node.
bool initial            # Whether this is still what the node's parameters gave it as it started.
Screen screen           # That of a face with no profile.
Face[] faces            # Those of that frame, without eye pixels. They tell a replay who had which id.
KeptProfile[] profiles

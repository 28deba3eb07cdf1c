# The features of one frame. A frame with no face gives an empty list.

std_msgs/Header header  # The image's capture time and the camera's optical frame.
FaceFeatures[] faces    # Largest first.
string model_fingerprint  # Of the model that made these. A node with another model refuses them.

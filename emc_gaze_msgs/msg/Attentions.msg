# Everyone's attention in one frame. A frame with no face gives an empty list.

std_msgs/Header header  # The image's capture time and the camera's optical frame.
Attention[] attentions  # Largest face first.

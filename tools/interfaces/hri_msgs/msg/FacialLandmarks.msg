std_msgs/Header header
NormalizedPointOfInterest2D[70] landmarks
uint32 height
uint32 width

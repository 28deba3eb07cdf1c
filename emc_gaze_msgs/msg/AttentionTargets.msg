# A set of attention targets.

std_msgs/Header header     # On attention/targets, the time of the change. On attention/located, the image's header.
AttentionTarget[] targets

"""ROS 2 bags, and the messages in them, without ROS."""

"""The server of the calibration page. It knows no ROS: a node gives it frames and a client of the tracker."""

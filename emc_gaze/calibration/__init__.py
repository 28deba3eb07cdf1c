"""From features to gaze: ridge heads, and how their samples are gathered."""

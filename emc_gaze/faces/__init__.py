"""From an image to faces: landmarks, identity, blinks and eye pixels."""

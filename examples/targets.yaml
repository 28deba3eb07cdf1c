version: 1
targets:
  # A point, in the camera's optical frame: x right, y down, z forward.
  - {name: button, position_m: [0.2, 0.15, 0.0]}
  # A sphere that moves with a TF frame.
  - {name: hand, frame: gripper_link, radius_m: 0.06}
  # A rectangle of this width and height, in the x-y plane of its orientation.
  - name: table
    frame: base_link
    position_m: [0.6, 0.0, 0.72]
    orientation_xyzw: [0, 0, 0, 1]
    size_m: [0.5, 0.8]
  # An area of the screen, in two trials only.
  - {name: left, screen_rect: [0, 0, 0.5, 1], trials: [first, second]}

targets:
- {name: round robot, screen_rect: [0.08, 0.12, 0.40, 0.92], trials: [two robots]}
- {name: square robot, screen_rect: [0.60, 0.12, 0.92, 0.92], trials: [two robots]}
- {name: robot, screen_rect: [0.36, 0.04, 0.64, 0.52], trials: [handover]}
- {name: cup, screen_rect: [0.06, 0.58, 0.30, 0.94], trials: [handover]}
- {name: cone, screen_polygon: [[0.82, 0.50], [0.97, 0.94], [0.67, 0.94]], trials: [handover]}

# The landmark-only model, sized for one CPU core. On a GPU, try --set episodes.per_step=24.
coarse:
  network: emc
  node_width: 8
  layers: 2
  hidden: 256
  dropout: 0.2
  landmarks: face
  # Where the landmarks say little, the guess then leans toward the camera and not toward where the head points.
  gaze_axes: view
episodes:
  per_step: 8
  samples_per_target: 1
  queries: 24
  pursuit_run: 3
augment:
  landmarks: 1.5
  gain: 0.05
loss:
  knee_rad: 0.12
  direction: 0.15
  consistency: 0.1
  continuity: 0.05
run:
  steps: 6000
  learning_rate: 0.002
  weight_decay: 0.3
  validation_share: 0.04
  checkpoint_steps: 1000

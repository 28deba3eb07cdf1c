# LIPE V2 as published: four landmarks an eye, and four 8x8 patches placed by the pupils.
coarse:
  network: mlp
  landmarks: four
  mirror: false
fine:
  network: lipe
  landmarks: four
  anchor: pupil
  width_px: 16
  height_px: 8
  m_per_px: 0.0023
episodes:
  per_step: 6
  samples_per_target: 1
  queries: 15
augment:
  patches: 0.7
  landmarks: 0.7
run:
  steps: 7000
  learning_rate: 0.003
  validation_share: 0.04
  checkpoint_steps: 1000

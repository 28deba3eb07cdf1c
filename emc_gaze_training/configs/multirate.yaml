# The default model, sized for one CPU core. On a GPU, try --set episodes.per_step=48.
coarse:
  network: mlp
fine:
  network: cnn
  # Between meshes the eye landmarks are old, so the fine branch reads only the patches and the head's pose.
  landmarks: none
episodes:
  per_step: 6
  samples_per_target: 1
  queries: 15
run:
  steps: 15000
  learning_rate: 0.003
  weight_decay: 0.1
  validation_share: 0.04
  checkpoint_steps: 1000

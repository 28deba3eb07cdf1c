# The landmark-only model, sized for one CPU core. On a GPU, try --set episodes.per_step=24.
coarse:
  network: emc
episodes:
  per_step: 4
  samples_per_target: 1
  queries: 15
  pursuit_run: 3
loss:
  consistency: 0.1
  continuity: 0.2
run:
  steps: 2400
  learning_rate: 0.004
  validation_share: 0.08
  checkpoint_steps: 400

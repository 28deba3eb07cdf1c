# The landmark-only model, compact, sized for a GPU. On a CPU try --set episodes.per_step=2.
coarse:
  network: emc
episodes:
  per_step: 24
  samples_per_target: 2
  queries: 30
  pursuit_run: 6
loss:
  consistency: 0.1
  continuity: 0.2
run:
  steps: 3500
  learning_rate: 0.004
  checkpoint_steps: 3500

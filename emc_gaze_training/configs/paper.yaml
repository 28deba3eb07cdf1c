# EMC-Gaze at its published size and settings. On a CPU try --set episodes.chunk=32.
coarse:
  network: emc
  node_width: 128
  layers: 4
  hidden: 384
  embedding: 32
  dropout: 0.1
  mirror: false
  ridge_lambda: 0.001
episodes:
  per_step: 1
  samples_per_target: 5
  queries: 256
  pursuit_run: 16
  few_targets_share: 0
  moving_share: 0
loss:
  consistency: 0.1
  continuity: 0.2
run:
  steps: 3000
  learning_rate: 0.0003
  checkpoint_steps: 1500

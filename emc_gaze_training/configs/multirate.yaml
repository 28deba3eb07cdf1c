# The default model, sized for a GPU. On a CPU try --set episodes.per_step=4.
coarse:
  network: mlp
fine:
  network: cnn
episodes:
  per_step: 48
  queries: 30
run:
  steps: 8000
  learning_rate: 0.003
  checkpoint_steps: 4000

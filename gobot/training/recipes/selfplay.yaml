# Search-guided self-play from nothing, or --from a trained network. A round is 150 steps and 120 games.
method: selfplay
size: 7
architecture: {blocks: 4, channels: 32, pooling_blocks: [2], pooled_channels: 8, head_channels: 16, value_hidden: 32}
steps: 2400
batch_size: 128
learning_rate: 0.004
loss: {policy: 2.0, outcome: 0.7, score: 0.02, ownership: 2.0}
# A trained network has more to lose, and its search knows more than one game's result does.
when_continuing:
  steps: 240
  steps_per_round: 60
  learning_rate: 0.0002
  weight_decay: 0
  search_value: 0.8
  loss: {policy: 2.0, outcome: 1.0, score: 0.02, ownership: 0.3}

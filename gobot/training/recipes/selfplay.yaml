# Search-guided self-play from nothing, or --from a trained network. A round is 150 steps and 120 games.
method: selfplay
size: 7
architecture: {blocks: 4, channels: 32, pooling_blocks: [2], pooled_channels: 8, head_channels: 16, value_hidden: 32}
steps: 2400
batch_size: 128
learning_rate: 0.004
loss: {policy: 2.0, outcome: 0.7, score: 0.02, ownership: 2.0}
# A trained network has more to lose, needs many games to gain, and its search knows more than one result does.
when_continuing:
  steps: 2000
  steps_per_round: 500
  batch_size: 256
  games: 1600
  gate_games: 200
  window_games: 3600
  search: {visits: 32, quick_visits: 2, full_share: 1.0}
  checkpoint_seconds: 300
  learning_rate: 0.0002
  weight_decay: 0
  search_value: 0.95
  loss: {policy: 1.0, outcome: 2.0, score: 0.02, ownership: 0.5}

# The `distill` method at the size of the bundled network. It needs a GPU.
architecture: {blocks: 10, channels: 112, pooling_blocks: [2, 5, 8], pooled_channels: 32, value_hidden: 96}
teacher:
  model: b10c128
  record_move_weight: 0.6
  boards:
    7: {games: 4000, share: 0.03125}
    9: {games: 30000, share: 0.15625}
    13: {games: 10000, share: 0.0625}
    19: {games: 8000, share: 0.09375}
minutes: 19
batch_size: 1024
learning_rate: 0.003
loss: {policy: 1.0, outcome: 1.0, score: 0.03, ownership: 3.0}
validation_positions: 8192

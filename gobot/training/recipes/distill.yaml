# The network of `cnn`, taught by a KataGo network. Sized for a few cores.
architecture: {blocks: 6, channels: 64, pooling_blocks: [2, 4], pooled_channels: 16}
teacher:
  model: b10c128
  record_move_weight: 0.3
  boards:
    9: {games: 2000, share: 0.25}
    13: {games: 400, share: 0.125}
    19: {games: 200, share: 0.125}
minutes: 120
batch_size: 128
learning_rate: 0.002
loss: {policy: 1.0, outcome: 1.0, score: 0.03, ownership: 3.0}

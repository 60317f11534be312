# A residual network that learns from game records alone: the next move, the result and the final ownership.
architecture: {blocks: 6, channels: 64, pooling_blocks: [2, 4], pooled_channels: 16}
minutes: 60
batch_size: 128
learning_rate: 0.002
# Every position of a game has the same result, so a heavier outcome loss would learn the games by heart.
loss: {policy: 1.0, outcome: 0.3, score: 0.005, ownership: 1.0}

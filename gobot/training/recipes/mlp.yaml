# Fully connected layers that predict the next move. The first rung: it plays one board size, and badly.
architecture: {kind: mlp, board_size: 19, blocks: 2, channels: 512}
minutes: 10
batch_size: 1024
learning_rate: 0.003

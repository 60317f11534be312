# Guesses hidden stones in bare positions, then learns the moves of a few games, beside a network that does only that.
method: pretrain
architecture: {blocks: 4, channels: 32, pooling_blocks: [2], pooled_channels: 8, head_channels: 16, value_hidden: 32}
labelled_games: 500
steps: 6000
batch_size: 64
learning_rate: 0.003
loss: {policy: 1.0, outcome: 0.05, score: 0.001, ownership: 0.2}
validation_positions: 8192

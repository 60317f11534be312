# A network of Q-values, learnt from a replay of its own games. A guide plays many of the early moves.
method: dqn
size: 5
architecture: {blocks: 3, channels: 32, pooling_blocks: [1], pooled_channels: 8, head_channels: 16, value_hidden: 32}
steps: 1200
batch_size: 128
learning_rate: 0.002
guide: {kind: mcts, visits: 100, tree_megabytes: 1}

# A policy gradient against earlier selves, from the bundled network or --from another. Then a value network.
method: reinforce
size: 9
steps: 200
games: 48
batch_size: 128
learning_rate: 0.0003
weight_decay: 0
loss: {policy: 1.0, outcome: 1.0, score: 0.03, ownership: 3.0}

# A table of Q-values for a tiny board, learnt by playing itself, and from any games that --data gives.
method: qtable
size: 3
steps: 200
games: 256
batch_size: 1024

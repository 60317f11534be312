"""Networks: their files, their one Keras graph, and the runtimes that run it."""

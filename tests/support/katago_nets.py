"""Writes small networks with random weights in each version of KataGo's format, which KataGo itself can then run."""

import gzip

import numpy as np

WIDTH, HEAD = 16, 8


class _Writer:
    def __init__(self, version, activation, seed):
        self.version, self.kind, self.rng, self.parts = version, activation, np.random.default_rng(seed), []

    def words(self, *words):
        self.parts += [f"{word}\n".encode() for word in words]

    def floats(self, values):
        self.parts.append(b"@BIN@" + np.asarray(values, "<f4").tobytes() + b"\n")

    def random(self, *shape, mean=0.0, spread=None):
        self.floats(mean + self.rng.normal(size=shape) * (spread or np.prod(shape[:-1]) ** -0.5))

    def conv(self, side, inputs, outputs):
        self.words("conv", side, side, inputs, outputs, 1, 1)
        self.random(side, side, inputs, outputs)

    def dense(self, inputs, outputs, bias=False):
        self.words("dense", inputs, outputs)
        self.random(inputs, outputs)
        if bias:
            self.words("bias", outputs)
            self.random(outputs, spread=0.3)

    def activation(self):
        self.words("activation", *[f"ACTIVATION_{self.kind}"] * (self.version >= 11))

    def norm(self, channels):
        self.words("norm", channels, 0.001, 1, 1)
        for mean in (0, 1, 1, 0):
            self.random(channels, mean=mean, spread=0.1)
        self.activation()

    def point_norm(self, channels):
        self.words("norm", channels, 1e-5)
        self.random(channels, mean=1, spread=0.1)

    def block(self, kind, width):
        if isinstance(kind, list):
            self.words("nested_bottleneck_block", "name", len(kind))
            self.norm(width), self.conv(1, width, 12)
            for inner in kind:
                self.block(inner, 12)
            self.norm(12), self.conv(1, 12, width)
        elif kind in ("ordinary", "gpool"):
            self.words(f"{kind}_block", "name")
            self.norm(width), self.conv(3, width, 10)
            if kind == "gpool":
                self.conv(3, width, 4), self.norm(4), self.dense(12, 10)
            self.norm(10), self.conv(3, 10, width)
        elif kind == "ffn":
            self.words("transformer_ffn_block", "name", width, 20, 1)
            self.point_norm(width), self.dense(width, 20), self.dense(width, 20), self.dense(20, width)
        else:
            self.words("transformer_attention_block", "name", 4, 2, 8, 6, int(kind != "blind"), int(kind == "learnt"))
            self.point_norm(width), self.dense(width, 32), self.dense(width, 16), self.dense(width, 12)
            self.dense(24, width)
            if kind == "learnt":
                self.words("frequencies", 2, 4, 2), self.random(2, 4, 2, spread=0.5)
            elif kind == "fixed":
                self.words("theta", 100.0)

    def heads(self):
        version = self.version
        policies = 1 if version < 12 else 4 if version >= 16 else 2
        self.words("policy", *[policies, 0, 0, 0] * (version >= 17))
        self.conv(1, WIDTH, HEAD), self.conv(1, WIDTH, 6), self.norm(6), self.dense(18, HEAD)
        self.norm(HEAD), self.conv(1, HEAD, policies)
        if version >= 15:
            self.dense(18, HEAD, bias=True), self.activation()
        self.dense(HEAD if version >= 15 else 18, policies)
        self.words("value", *[0, 0, 0] * (version >= 17))
        self.conv(1, WIDTH, 5), self.norm(5), self.dense(15, 7, bias=True), self.activation()
        self.dense(7, 3, bias=True), self.dense(7, 6 if version >= 9 else 4, bias=True), self.conv(1, 5, 1)


def write_net(path, version, blocks, activation="RELU", metadata=False, rms=None, assumes_suicide=False):
    """A list among `blocks` is a nested bottleneck. `rms` is None, or whether the last norm spans the board."""
    net = _Writer(version, activation, version)
    net.words(f"random-v{version}", version, 22, 19, *[20.0, 21.0, 19.0, 18.0, 40.0, 0.3, 150.0] * (version >= 13))
    net.words(*[int(metadata), int(assumes_suicide), 0, 0, 0, 0, 0, 0] * (version >= 15))
    net.words("trunk", len(blocks), WIDTH, 10, 10, 4, 4, *[int(rms is not None), 0, 0, 0, 0, 0] * (version >= 15))
    net.conv(3, 22, WIDTH), net.dense(19, WIDTH)
    if metadata:
        net.words("metadata", 192)
        net.dense(192, 9, bias=True), net.activation(), net.dense(9, 7, bias=True), net.activation()
        net.dense(7, WIDTH)
    for block in blocks:
        net.block(block, WIDTH)
    if rms is None:
        net.norm(WIDTH)
    else:
        net.words("norm", WIDTH, 1e-5, int(rms), 0)
        net.random(WIDTH, mean=1, spread=0.1), net.random(WIDTH, spread=0.1), net.activation()
    net.heads()
    path.write_bytes(gzip.compress(b"".join(net.parts), mtime=0))
    return path

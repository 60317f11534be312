"""The shape of a network, as plain data."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gobot.engine.values import MAX_SIDE, MIN_SIDE
from gobot.settings import AnyCase, Settings

Width = Annotated[int, Field(ge=1, le=4096)]


class Block(Settings):
    """A branch that is added to the trunk."""

    kind: Literal["plain", "pooling", "nested", "attention", "feed_forward"]
    channels: Width
    """Inside the branch. For attention, of each head's queries and keys."""
    pooled: Width = 1
    inner: tuple["Block", ...] = ()
    heads: Width = 1
    shared_heads: Width = 1
    """How many sets of keys and values the heads share."""
    value_channels: Width = 1
    rotary: bool = False
    epsilon: float = 1e-6

    @property
    def is_transformer(self) -> bool:
        return self.kind in ("attention", "feed_forward")


class Extras(Settings):
    """What KataGo's networks may have beyond the shape that gobot's recipes give."""

    stack: tuple[Block, ...] = ()
    activation: Literal["relu", "mish", "silu"] = "relu"
    last_norm: Literal["none", "point", "board"] = "none"
    """What the trunk's last layer takes the root mean square of."""
    last_epsilon: float = 1e-6
    metadata_hidden: tuple[Width, ...] = ()
    policy_pooled: Width | None = None
    value_channels: Width | None = None
    pass_hidden: bool = False
    hopeful_policy: bool = False
    errors: Literal["none", "softplus", "root_of_softplus", "softplus_of_half"] = "none"
    score_units: tuple[float, float, float] = (20.0, 20.0, 20.0)
    error_units: tuple[float, float] = (1.0, 1.0)


class Architecture(Settings):
    kind: Annotated[Literal["residual", "mlp"], AnyCase] = "residual"
    blocks: int = Field(6, ge=1, le=128)
    """Residual blocks, or an MLP's hidden layers."""
    channels: Width = 64
    pooling_blocks: tuple[int, ...] = ()
    """The blocks, counted from 0, in which `pooled_channels` are summarised over the whole board."""
    pooled_channels: Width = 16
    first_kernel: Literal[3, 5] = 3
    head_channels: Width = 32
    value_hidden: Width = 64
    board_size: int = Field(19, ge=MIN_SIDE, le=MAX_SIDE)
    """The one size that an MLP plays."""
    extras: Extras = Extras()

    @model_validator(mode="after")
    def _pooling_fits(self) -> Self:
        if not set(self.pooling_blocks) <= set(range(self.blocks)):
            raise ValueError(f"pooling_blocks must be from 0 to {self.blocks - 1}")
        if self.pooling_blocks and self.pooled_channels >= self.channels:
            raise ValueError("pooled_channels must be fewer than channels")
        return self

    @property
    def only_side(self) -> int | None:
        return self.board_size if self.kind == "mlp" else None

    @property
    def stack(self) -> tuple[Block, ...]:
        pooling = Block(
            kind="pooling", channels=max(1, self.channels - self.pooled_channels), pooled=self.pooled_channels
        )
        plain = Block(kind="plain", channels=self.channels)
        return self.extras.stack or tuple(pooling if at in self.pooling_blocks else plain for at in range(self.blocks))

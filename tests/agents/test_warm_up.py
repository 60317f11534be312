"""Once an agent is made and prepared, no game may need a kernel that is not loaded: it could compile on the clock."""

import subprocess
import sys

import pytest

from tests.support.peers import ROOT

SCRIPT = """
import sys
from gobot.agents.registry import make_agent
from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Budget, Opponent
from gobot.engine.position import Position, Setup
from gobot.engine.rules import PRESETS
from gobot.engine.values import Color, Point

def loaded():
    modules = [module for name, module in sys.modules.items() if name.startswith("gobot.")]
    return {(name, str(each)) for m in modules for name, f in vars(m).items() for each in getattr(f, "signatures", ())}

agent = make_agent(AgentSettings(kind=sys.argv[1], device="cpu", resign_winrate=0, tree_megabytes=1, seed=0))
agent.prepare(5, 4)
before = loaded()
for rules in ("chinese-ogs", "japanese", "tromp-taylor"):
    position = Position.start(Setup(5, 4, PRESETS[rules], 0.5, (Point(1, 1), Point(3, 2)), first=Color.WHITE))
    player = agent.new_player(Opponent())
    while not position.is_over and position.move_count < 60:
        position = position.play(player.choose(position, Budget(visits=30)).move)
    player.dead_stones(position.undo().edited({Point(0, 0): None}))
assert before and loaded() == before, loaded() - before
"""


@pytest.mark.parametrize("kind", ["random", "minimax", "mcts", "policy", "cnn-mcts"])
def test_play_needs_no_further_kernel(kind):
    done = subprocess.run([sys.executable, "-c", SCRIPT, kind], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

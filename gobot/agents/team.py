"""A main agent with second ones: for the opening, and for deciding when to pass or resign."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from loguru import logger

from gobot.agents.registry import make_agent
from gobot.agents.settings import AgentSettings
from gobot.agents.team_settings import EndingSettings, OpeningSettings
from gobot.agents.wrappers import Wrapper
from gobot.engine.agent import Agent, Budget, Choice, Opponent, Player
from gobot.engine.position import Position
from gobot.engine.values import PASS, RESIGN, InvalidSetup, Point
from gobot.scheduler.budgets import SelfTimedAgent, SharedBudget

_ENDING_SHARE = 1 / 3


def make_team(main: AgentSettings, opening: OpeningSettings | None, ending: EndingSettings | None) -> Agent:
    with contextlib.ExitStack() as made:
        leader, opener, ender = (
            made.enter_context(contextlib.closing(make_agent(each))) if each else None
            for each in (main, opening, ending)
        )
        made.pop_all()
    assert leader
    if not (opener or ender):
        return leader
    kind = _SelfTimedTeam if any(isinstance(each, SelfTimedAgent) for each in (leader, opener, ender)) else _Team
    return kind(
        leader, (opener, opening) if opener and opening else None, (ender, ending) if ender and ending else None
    )


class _Team(Agent):
    def __init__(
        self, main: Agent, opening: tuple[Agent, OpeningSettings] | None, ending: tuple[Agent, EndingSettings] | None
    ) -> None:
        self.evaluator, self.games_at_once = main.evaluator, main.games_at_once or 1
        self.main, self.opening, self.ending = main, opening, ending
        self._seconds = [each[0] for each in (opening, ending) if each]

    def new_player(self, opponent: Opponent) -> Player:
        return _TeamPlayer(self, opponent)

    def prepare(self, width: int, height: int) -> None:
        self.main.prepare(width, height)
        for agent in self._seconds:
            with contextlib.suppress(InvalidSetup):  # The main agent then plays that size alone.
                agent.prepare(width, height)

    def close(self) -> None:
        for agent in (self.main, *self._seconds):
            agent.close()


class _SelfTimedTeam(_Team, SelfTimedAgent):
    pass


class _TeamPlayer(Wrapper):
    def __init__(self, team: _Team, opponent: Opponent) -> None:
        super().__init__(team.main.new_player(opponent))
        self._team = team
        # They are there for their judgement, so they do not play down to the game's level.
        self._seconds = {
            each[0]: each[0].new_player(replace(opponent, level=None)) for each in (team.opening, team.ending) if each
        }
        self._resignations: set[int] = set()

    def choose(self, position: Position, budget: Budget) -> Choice:
        opening, ending, now = self._team.opening, self._team.ending, position.move_count
        if opening and now < opening[1].moves:
            choice = self._ask(*opening, position, budget)
            if choice and choice.move not in (PASS, RESIGN):
                return choice
        elif ending and now >= ending[1].after * position.width * position.height:
            choice = self._ask(*ending, position, _part_of(budget, _ENDING_SHARE))
            self._resignations = {turn for turn in self._resignations if turn < now}
            if choice and choice.move is RESIGN:
                self._resignations.add(now)
            resolved = all(now - 2 * back in self._resignations for back in range(ending[1].resignations))
            if choice and (choice.move is PASS or resolved):
                return choice
        return self._inner.choose(position, budget)

    def dead_stones(self, position: Position) -> frozenset[Point]:
        """By whoever decides when to pass."""
        if ending := self._team.ending:
            with _sparing_the_game():
                return self._seconds[ending[0]].dead_stones(position)
        return self._inner.dead_stones(position)

    def rest(self) -> None:
        for player in (self._inner, *self._seconds.values()):
            player.rest()

    def close(self) -> None:
        for player in (self._inner, *self._seconds.values()):
            player.close()

    def _ask(self, agent: Agent, settings: AgentSettings, position: Position, budget: Budget) -> Choice | None:
        seconds = min(budget.seconds, settings.seconds or budget.seconds)
        with _sparing_the_game():
            agent.prepare(position.width, position.height)
            return self._seconds[agent].choose(position, replace(budget, seconds=seconds, visits=settings.visits))
        return None


def _part_of(budget: Budget, share: float) -> Budget:
    part = replace(budget, seconds=share * (budget.usual_seconds or budget.seconds), usual_seconds=None)
    return replace(part, rationed=True) if isinstance(part, SharedBudget) else part


@contextlib.contextmanager
def _sparing_the_game() -> Iterator[None]:
    try:
        yield
    except InvalidSetup:
        pass
    except Exception as error:
        logger.warning("A second agent failed, so the main one goes on alone: {}", error)

import asyncio
import threading
import time

import pytest

from gobot.engine.agent import Agent, Analysis, Budget, Choice, Estimate, Lead, Opponent, Player, Winrate
from gobot.engine.clock import TimeControl
from gobot.engine.position import Position
from gobot.engine.values import PASS
from gobot.scheduler import pondering, seats
from gobot.scheduler.budgets import SelfTimedAgent
from gobot.scheduler.pace import Pace, TimeSettings
from gobot.scheduler.seats import Priority, Scheduler
from tests.support.ogs_bot import agent, scenario
from tests.support.ogs_server import until

EVEN = Analysis(Estimate(10, Winrate(0.5), Lead(0)), ())


@pytest.fixture(autouse=True)
def pondering_is_waited_for(monkeypatch):
    monkeypatch.setattr(pondering, "_SECONDS_TO_YIELD", 60)


class Diarist(Agent):
    """Its players note what they are asked, and think until their budget is spent or they are released.

    One named `quick` moves at once.
    """

    def __init__(self):
        self.diary, self.released, self.deaf = [], threading.Event(), False

    def new_player(self, opponent):
        return _Noting(self, opponent.name)

    def close(self):
        self.diary.append(("close", "agent"))


class _Noting(Player):
    def __init__(self, diarist, name):
        self.diarist, self.name = diarist, name

    def _think(self, what, budget):
        self.diarist.diary.append((what, self.name))
        if self.name == "quick":
            return
        while not (self.diarist.released.is_set() and what == "choose") and (self.diarist.deaf or not budget.spent):
            time.sleep(0.002)

    def choose(self, position, budget):
        self._think("choose", budget)
        return Choice(PASS, EVEN)

    def analyze(self, position, budget, interval):
        self._think("ponder" if budget.pondering else "analyze", budget)
        self.diarist.diary.append(("stop", self.name))
        yield EVEN

    def rest(self):
        self.diarist.diary.append(("rest", self.name))


def make_scheduler(**time_settings):
    agent("random")  # It compiles the rules.
    return Scheduler(Diarist(), Pace(TimeSettings(**time_settings)))


def move(scheduler, name, seconds, priority=Priority.SERVER):
    seat = scheduler.seat(Opponent(name), priority)
    return asyncio.create_task(seat.choose(Position.empty(5), TimeControl.simple(seconds).start()))


@scenario
async def test_the_nearest_deadline_goes_first():
    scheduler = make_scheduler()
    diarist = scheduler.agent
    diarist.deaf, moves = True, [move(scheduler, "first", 60)]
    await until(lambda: diarist.diary)
    moves += [move(scheduler, str(seconds), seconds) for seconds in (900, 300, 600)]
    await until(lambda: scheduler.load.waiting == 3)
    diarist.released.set()
    await asyncio.gather(*moves)
    assert [name for _, name in diarist.diary] == ["first", "300", "600", "900"]
    assert scheduler.load.visits == 40


@scenario
async def test_a_long_search_gives_way_and_resumes():
    scheduler = make_scheduler()
    slow, diary = move(scheduler, "slow", 86400), scheduler.agent.diary
    await until(lambda: diary)
    await move(scheduler, "quick", 20)
    await until(lambda: len(diary) == 3)
    assert ([name for _, name in diary], slow.done()) == (["slow", "quick", "slow"], False)
    slow.cancel()


@scenario
async def test_a_search_that_will_not_give_way_is_passed_by():
    scheduler = make_scheduler()
    scheduler.agent.deaf, slow = True, move(scheduler, "slow", 86400)
    await until(lambda: scheduler.agent.diary)
    assert ((await move(scheduler, "quick", 20)).analysis, slow.done()) == (EVEN, False)
    scheduler.agent.released.set()
    await slow


class Engine(Diarist, SelfTimedAgent):
    pass


@scenario
async def test_an_engine_is_kept_to_short_moves_only_while_a_fast_game_is_being_agreed():
    def seconds_granted():
        budget = Budget(30, clock=TimeControl.simple(86400).start())
        return slow.run(lambda _, granted: granted.seconds, board, budget)

    scheduler, board = make_scheduler(), Position.empty(5)
    scheduler.switch(Engine(), scheduler.pace)
    slow = scheduler.seat(Opponent("alice"))
    async with scheduler.room_for("alice", board, TimeControl.simple(10).start()) as free:
        slow.note_clock(board, TimeControl.simple(86400).start())
        assert free and await seconds_granted() < 5
    assert await seconds_granted() > 20


@scenario
async def test_an_engine_that_overstays_leaves_no_room_for_a_fast_game(monkeypatch):
    monkeypatch.setattr(seats, "_SECONDS_FOR_ROOM", 0)
    scheduler, board, released = make_scheduler(), Position.empty(5), threading.Event()
    scheduler.switch(Engine(), scheduler.pace)
    thinking = asyncio.create_task(scheduler.seat(Opponent()).run(lambda *_: released.wait(60), board, Budget(0.01)))
    await until(lambda: scheduler.load.thinking)
    await asyncio.sleep(0.3)
    for seconds, room in ((0.5, False), (600, True)):
        async with scheduler.room_for("alice", board, TimeControl.simple(seconds).start()) as free:
            assert free == room
    released.set()
    await thinking


@scenario
async def test_a_server_game_never_waits_for_a_guest_and_a_guest_comes_before_a_review():
    scheduler = make_scheduler()
    reviewer, diary = scheduler.seat(Opponent("review"), Priority.BACKGROUND), scheduler.agent.diary
    review = asyncio.create_task(reviewer.analyze(Position.empty(5), 60))
    await until(lambda: diary)
    guest = move(scheduler, "guest", 60, Priority.GUEST)
    assert await review == EVEN
    await until(lambda: ("choose", "guest") in diary)
    assert ((await move(scheduler, "quick", 20)).analysis, guest.done()) == (EVEN, False)
    guest.cancel()


async def a_game_that_ponders():
    scheduler = make_scheduler(ponder=True)
    diarist, seat = scheduler.agent, scheduler.seat(Opponent("a"))
    diarist.released.set()
    await seat.choose(Position.empty(5))
    seat.ponder(Position.empty(5))
    await until(lambda: ("ponder", "a") in diarist.diary)
    return scheduler, diarist, seat


@scenario
async def test_pondering_runs_only_while_nothing_else_wants_the_agent():
    scheduler, diarist, seat = await a_game_that_ponders()
    await move(scheduler, "b", 60)
    await until(lambda: ("stop", "a") in diarist.diary)
    seat.ponder(Position.empty(5))
    await until(lambda: diarist.diary.count(("ponder", "a")) == 2)
    await seat.choose(Position.empty(5))
    assert diarist.diary[-2:] == [("stop", "a"), ("choose", "a")]


@scenario
async def test_a_game_that_is_still_pondering_can_ask_for_another_position():
    _, diarist, seat = await a_game_that_ponders()
    seat.ponder(Position.empty(5).play(PASS))
    await until(lambda: len(diarist.diary) == 4)
    assert [what for what, _ in diarist.diary] == ["choose", "ponder", "stop", "ponder"]
    seat.leave()


@scenario
async def test_an_old_agent_is_closed_only_after_its_last_move_and_cold_seats_rest():
    scheduler = make_scheduler()
    old, new, thinking = scheduler.agent, Diarist(), move(scheduler, "a", 60)
    await until(lambda: old.diary)
    scheduler.switch(new, scheduler.pace)
    retiring = asyncio.create_task(scheduler.retire(old))
    await asyncio.sleep(0.1)
    assert old.diary == [("choose", "a")]
    old.released.set()
    new.released.set()
    await asyncio.gather(thinking, retiring)
    assert old.diary[-1] == ("close", "agent")
    for name in range(14):
        await move(scheduler, str(name), 60)
    for name in range(12):
        await move(scheduler, f"guest {name}", 60, Priority.GUEST)
    assert [name for what, name in new.diary if what == "rest"] == ["0", "1"]

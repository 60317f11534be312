"""One game under review: each of its positions analysed in turn, and the mistakes that this shows."""

import asyncio
import time
from collections.abc import Sequence

import numpy as np

from gobot.engine.agent import Analysis, Budget, Focus
from gobot.engine.position import Position
from gobot.engine.sgf import BadRecord, GameRecord
from gobot.engine.values import Color, Turn
from gobot.scheduler.seats import Priority, Seat
from gobot.web.channel import Events
from gobot.web.game import MAX_MOVES
from gobot.web.opponents import Opponents
from gobot.web.pictures import Json, captured_by, describe_terms, index_of, named, picture, prisoners

_CANDIDATES, _MISTAKES, _LONGEST_TEXT = 4, 6, 2000
_WINRATE_PER_POINT = 0.02
"""In a decided game the win rate hardly moves, so points count too."""
_LEAST_MISTAKE = 0.08
_DEEPER = 16
_BATCH_SECONDS, _SECONDS_PER_POSITION = 0.2, 2.0
_TRIES = 3


class Review:
    """Making one replays the whole game, so do it off the event loop."""

    def __init__(self, review_id: str, record: GameRecord, sgf: str | None) -> None:
        if not (record.info or record.move_count):
            raise BadRecord("it holds no game")
        if record.move_count > MAX_MOVES:
            raise BadRecord(f"it is over the limit of {MAX_MOVES:,} moves")
        self.sgf, self.moves, self._final = sgf, record.move_count, record.position
        self._record: Json = {"id": review_id, "hasSgf": sgf is not None} | _describe(record)
        self._verdicts: list[Json] = []
        self._deeper: dict[int, Json] = {}
        self._analysing = asyncio.Lock()

    async def follow(self, opponents: Opponents) -> Events:
        yield "record", self._record
        sent = 0
        while sent <= self.moves:
            generation = opponents.generation
            async with opponents.analyst(self._final, Priority.BACKGROUND) as seat:
                while sent <= self.moves and generation == opponents.generation:
                    await self._analyse_batch(seat, opponents.web.review_visits, sent)
                    first, sent = sent, len(self._verdicts)
                    mistakes = largest_mistakes(self._record["turns"], self._verdicts)
                    yield "verdicts", {"first": first, "verdicts": self._verdicts[first:], "mistakes": mistakes}

    async def look(self, number: int, opponents: Opponents) -> Json:
        """A longer search of one position. It leaves the graph alone, whose steps compare only at equal effort."""
        if number not in self._deeper:
            async with opponents.analyst(self._final) as seat:
                visits = _DEEPER * opponents.web.review_visits
                self._deeper[number] = await _verdict(seat, self._position(number), visits, tries=1)
        return self._deeper[number]

    async def _analyse_batch(self, seat: Seat, visits: int, sent: int) -> None:
        """Does nothing if another follower has got ahead of the `sent` verdicts."""
        async with self._analysing:
            due = time.monotonic() + (_BATCH_SECONDS if sent == len(self._verdicts) else 0)
            while len(self._verdicts) <= self.moves and time.monotonic() < due:
                self._verdicts.append(await _verdict(seat, self._position(len(self._verdicts)), visits))

    def _position(self, number: int) -> Position:
        """After that many moves, and any stones that the record then sets up."""
        for stage in self._final.stages():
            if number < stage.move_count:
                return stage.undo(stage.move_count - number)
            number -= stage.move_count
        return self._final


def largest_mistakes(turns: Sequence[Json], verdicts: Sequence[Json]) -> list[Json]:
    """The worst first. `number` counts moves from 1, and the losses are the mover's."""
    found = []
    for number, (turn, before, after) in enumerate(zip(turns, verdicts, verdicts[1:], strict=False), 1):
        sign = Color[turn["color"].upper()].sign
        winrate, points = (max(0.0, sign * (before[key] - after[key])) for key in ("winrate", "lead"))
        size = winrate + _WINRATE_PER_POINT * points
        if size >= _LEAST_MISTAKE and turn["at"] != before["candidates"][0]["at"] and "stones" not in turn:
            found.append((size, {"number": number, "winrate": winrate, "points": points}))
    return [mistake for _, mistake in sorted(found, key=lambda each: -each[0])[:_MISTAKES]]


async def _verdict(seat: Seat, position: Position, visits: int, tries: int = _TRIES) -> Json:
    # A search that had to give way to a game goes on from its tree.
    for _ in range(tries):
        analysis = await seat.analyze(position, _SECONDS_PER_POSITION, visits, Focus(ownership=True))
        assert analysis
        if analysis.estimate.visits >= visits:
            break
    assert analysis
    ownership = analysis.estimate.ownership
    if ownership is None:
        ownership = await seat.run(
            lambda player, _: player.ownership(position), position, Budget(_SECONDS_PER_POSITION)
        )
    # A letter a point, from a for White's to u for Black's.
    letters = (np.rint(10 * ownership.clip(-1, 1)) + ord("k")).astype(np.uint8).tobytes().decode()
    return _summary(position, analysis) | {"ownership": letters}


def _summary(position: Position, analysis: Analysis) -> Json:
    mover = position.to_move
    candidates = [
        {
            "at": index_of(each.move, position),
            "winrate": round(each.estimate.winrate.of(mover), 4),
            "lead": round(each.estimate.lead.black, 2),
            "visits": each.estimate.visits,
            "line": [index_of(move, position) for move in each.line],
        }
        for each in analysis.candidates[:_CANDIDATES]
    ]
    return {
        "toMove": named(mover),
        "winrate": round(analysis.estimate.winrate.black, 4),
        "lead": round(analysis.estimate.lead.black, 2),
        "candidates": candidates,
    }


def _steps(final: Position) -> tuple[Position, list[Json]]:
    """The first position and each move. One that is followed by set-up stones carries the whole board."""
    turns: list[Json] = []
    for stage in final.stages():
        position = Position.start(stage.setup)
        if turns:
            turns[-1]["stones"] = picture(position)["stones"]
        else:
            start = position
        for color, move in stage.turns:
            before, position = position, position.replay([Turn(color, move)])
            turn = {"color": named(color), "at": index_of(move, position), "prisoners": prisoners(position)}
            turns.append(turn | {"captured": captured_by(move, before, position)})
    return start, turns


def _describe(record: GameRecord) -> Json:
    def text(name: str) -> str:
        return record.info.get(name, "").strip()[:_LONGEST_TEXT]

    start, turns = _steps(record.position)
    players = {
        named(color): {"name": text(f"P{color.letter}") or color.name.title(), "detail": text(f"{color.letter}R")[:20]}
        for color in Color
    }
    return picture(start) | {
        "turns": turns,
        "prisoners": prisoners(start),
        "players": players,
        "result": text("RE"),
        "facts": [describe_terms(record.position), text("EV"), text("DT")],
        "comment": "\n".join(filter(None, (text("GC"), text("C")))),
    }

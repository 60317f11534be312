"""What the bot says in one game, and how it answers an undo request or a pause."""

import asyncio
import contextlib
import time
from typing import Any

from loguru import logger
from pydantic import ValidationError

from gobot.connectors.ogs.messages import Chat, UndoRequest
from gobot.connectors.ogs.mirror import Mirror
from gobot.connectors.ogs.session import Session
from gobot.connectors.ogs.settings import LONGEST_CHAT
from gobot.connectors.ogs.snapshot import Snapshot, encode_move
from gobot.engine.agent import Analysis, Choice
from gobot.engine.position import Position
from gobot.engine.values import RESIGN, Color
from gobot.gtp.remarks import SpokenChoice
from gobot.redaction import redacted
from gobot.services.activity import LiveGame

_UNDO_SECONDS = 2.0
"""How long a move is held back for the server to confirm an undo."""
_RESUME_AGAIN_SECONDS = 30.0
_PLAYERS_PAUSE = frozenset(["paused"])


class Manners:
    def __init__(self, game_id: int, session: Session, mirror: Mirror, resumed: bool) -> None:
        self._id, self._session, self._mirror = game_id, session, mirror
        self._met = resumed
        self._undos = 0
        self._answered_undo: Position | None = None
        self._told_of_no_undo = False
        self._pause_timer: asyncio.TimerHandle | None = None
        self._paused_at_move = 0
        self._last_chat = time.time() if resumed else 0.0

    def greet(self, snapshot: Snapshot, adaptive: bool) -> None:
        chat = self._session.settings.chat
        if not self._met and snapshot.move_number < 2 + snapshot.position.handicap:
            self._say_in_their_language(chat.greeting)
            if chat.engine:
                self._say(f"Engine: {chat.engine}")
        if adaptive and not self._met:
            self._say("I fit my level to you, from the results of our games, so that we get an even match.")
        self._met = True

    def part(self, game: LiveGame) -> None:
        chat = self._session.settings.chat
        if self._met:
            self._say_in_their_language(chat.farewell)
        if chat.final_score and game.analysis and (leader := (lead := game.analysis.estimate.lead).leader):
            self._say(f"My last estimate had {leader.name.title()} ahead by {lead.of(leader):.1f} points.")

    def comment(self, moves_played: int, position: Position, choice: Choice) -> None:
        chat = self._session.settings.chat
        if chat.relay_engine and isinstance(choice, SpokenChoice):
            for remark in choice.remarks:
                self._say(redacted(remark.text)[:LONGEST_CHAT], remark.hidden, moves_played + 1)
        if chat.analysis and choice.analysis and choice.move is not RESIGN:
            self._say(_variation(moves_played, position.to_move, choice, choice.analysis), True, moves_played + 1)

    def on_event(self, kind: str, data: Any) -> None:
        with contextlib.suppress(ValidationError):
            if kind == "gamedata" and isinstance(data, dict) and data.get("undo_requested"):
                kind, data = "undo_requested", data["undo_requested"]
            if kind == "undo_requested":
                self._on_undo(UndoRequest.model_validate(data if isinstance(data, dict) else {"move_number": data}))
            elif kind == "undo_canceled":
                self._answered_undo = None
            elif kind == "chat" and self._session.settings.chat.log:
                self._on_chat(Chat.model_validate(data))

    def on_news(self, snapshot: Snapshot, color: Color) -> None:
        """Only a player's own pause is ended: when it has lasted too long, or they have moved in it."""
        if snapshot.clock.pauses != _PLAYERS_PAUSE:
            self.stop()
        elif self._pause_timer is None:
            lasted = max(0.0, self._session.server_now() - snapshot.clock.paused_since) / 1000
            self._paused_at_move = snapshot.move_number
            self._resume_in(self._session.settings.max_pause_seconds - lasted, "The pause has reached my limit.")
        elif snapshot.move_number > self._paused_at_move and snapshot.position.to_move is color:
            self._paused_at_move = snapshot.move_number
            self._resume_in(0, "You have moved.")

    def stop(self) -> None:
        if self._pause_timer:
            self._pause_timer.cancel()
        self._pause_timer = None

    def _resume_in(self, seconds: float, reason: str | None) -> None:
        def resume() -> None:
            if reason:
                self._say(f"{reason} I am restarting the clock.")
            self._session.post("game/resume", {"game_id": self._id})
            self._resume_in(_RESUME_AGAIN_SECONDS, None)

        self.stop()
        self._pause_timer = asyncio.get_running_loop().call_later(seconds, resume)

    def _on_undo(self, request: UndoRequest) -> None:
        settings, snapshot = self._session.settings, self._mirror.snapshot
        # Any move clears a request, so one that a move of ours is crossing needs no answer.
        if not (snapshot and self._mirror.settled.is_set() and request.move_number == snapshot.move_number):
            return
        if snapshot.phase != "play" or request.requested_by == self._session.bot.id:
            return
        if self._answered_undo is snapshot.position:
            return
        self._answered_undo, answer = snapshot.position, {"game_id": self._id, "move_number": request.move_number}
        if settings.undo == "never":
            refusal = "Sorry, I do not allow undo."
        elif settings.undo == "unranked" and snapshot.ranked:
            refusal = "Sorry, I allow undo only in unranked games."
        elif self._undos >= settings.max_undos:
            refusal = f"Sorry, I allow only {settings.max_undos} in a game."
        else:
            self._undos += 1
            self._session.post("game/undo/accept", answer)
            self._mirror.expect_undo(_UNDO_SECONDS)
            return
        self._session.post("game/undo/cancel", answer)
        if not self._told_of_no_undo:
            self._told_of_no_undo = True
            self._say(refusal)

    def _on_chat(self, chat: Chat) -> None:
        line = chat.line
        if isinstance(line.body, str) and line.player_id != self._session.bot.id and line.date > self._last_chat:
            self._last_chat = line.date  # Lines are sent again with each load.
            logger.info("Game {}: {!a} says {!a}.", self._id, line.username, line.body[:LONGEST_CHAT])

    def _say_in_their_language(self, texts: dict[str, str]) -> None:
        if texts:
            self._say(texts["en"] if len(texts) == 1 else texts | {"type": "translated"})

    def _say(self, body: Any, hidden: bool = False, move_number: int | None = None) -> None:
        if move_number is None:
            move_number = self._mirror.snapshot.move_number if self._mirror.snapshot else 0
        channel = "malkovich" if hidden else "main"
        self._session.post(
            "game/chat", {"game_id": self._id, "type": channel, "move_number": move_number, "body": body}
        )


def _variation(moves_played: int, color: Color, choice: Choice, analysis: Analysis) -> dict[str, Any]:
    assert choice.move is not RESIGN
    estimate = analysis.estimate
    line = next((each.line for each in analysis.candidates if each.move == choice.move), (choice.move,))
    winrate, lead = estimate.winrate.of(color), estimate.lead.of(color)
    return {
        "type": "analysis",
        "name": f"{color.name.title()} wins {winrate:.1%}, lead {lead:+.1f}, {estimate.visits} visits",
        "from": moves_played,
        "moves": "".join(map(encode_move, line)),
        "marks": {"circle": encode_move(choice.move)},
        "engine_analysis": {"win_rate": round(100 * winrate, 1), "score": round(lead, 1), "visits": estimate.visits},
    }

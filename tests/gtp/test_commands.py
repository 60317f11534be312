"""The engine without I/O: a line in, a reply out."""

import functools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gobot.agents.registry import make_agent
from gobot.agents.settings import AgentSettings
from gobot.engine.agent import Agent, Choice, Player
from gobot.engine.rules import DEFAULT_RULES, PRESETS
from gobot.engine.values import PASS, RESIGN
from gobot.gtp.engine import COMMANDS, answer
from gobot.gtp.rules_json import format_rules, parse_rules
from gobot.gtp.session import Session
from gobot.scheduler.pace import Pace, TimeSettings


@functools.cache
def agent(kind):
    return make_agent(AgentSettings(kind=kind, threads=1, device="cpu"))


class Gtp:
    def __init__(self, playing=None, visits=10):
        self.session = Session(
            lambda: (playing or agent("random"), Pace(TimeSettings(), visits)), lambda: DEFAULT_RULES
        )

    def reply(self, line):
        return "".join(answer(self.session, line))

    def __call__(self, *lines):
        for line in lines:
            reply = self.reply(line)
            assert reply.startswith("="), f"{line}: {reply}"
        return reply[1:].strip()


class Scripted(Agent, Player):
    def __init__(self, move):
        self.move, self.budgets = move, []

    def new_player(self, opponent):
        return self

    def choose(self, position, budget):
        self.budgets.append(budget)
        return Choice(self.move)


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        ("protocol_version", "= 2\n\n"),
        ("7 name\r\n", "=7 gobot\n\n"),
        ("\t 007\tna\x00me # comment", "=007 gobot\n\n"),
        ("# only a comment", ""),
        (" \t\r\n", ""),
        ("Name", "? unknown command\n\n"),
        ("12", "?12 unknown command\n\n"),
        ("known_command play", "= true\n\n"),
        ("known_command analyze", "= false\n\n"),
        ("7 boardsize 99", "?7 unacceptable size\n\n"),
        ("boardsize 1", "? unacceptable size\n\n"),
        ("play b Z1", "? illegal move\n\n"),
        ("play b A0", "? illegal move\n\n"),
        ("undo", "? cannot undo\n\n"),
        ("loadsgf nothing.sgf", "? cannot load file\n\n"),
        ("fixed_handicap 10", "? invalid number of stones\n\n"),
        ("place_free_handicap 361", "? invalid number of stones\n\n"),
        ("set_free_handicap A1 A1", "? bad vertex list\n\n"),
        ("set_free_handicap A1 B1 pass", "? bad vertex list\n\n"),
        ("kata-raw-nn 0", "? this agent has no network\n\n"),
    ],
)
def test_replies(line, reply):
    assert Gtp().reply(line) == reply


@pytest.mark.parametrize(
    "line",
    [
        "play b",
        "play b I5",
        "play x A1",
        "play b resign",
        "komi nan",
        "komi 1e999",
        "komi 1_0",
        "boardsize ٩",
        "undo 1",
        "kata-analyze 10 x",
        "final_status_list x",
    ],
)
def test_syntax_errors(line):
    assert Gtp().reply(line).startswith("? syntax error")


WORDS = st.sampled_from(["b", "W", "a1", "B2", "e5", "pass", "0", "2", "5", "-1", "6.5", "dead", "{", "aga"]) | st.text(
    max_size=4
)


@given(
    st.lists(
        st.tuples(st.sampled_from(sorted(COMMANDS)) | st.text(max_size=5), st.lists(WORDS, max_size=3)), max_size=8
    )
)
def test_any_line_gets_one_reply_or_none_and_a_failure_changes_nothing(commands):
    gtp = Gtp()
    gtp("boardsize 5")
    gtp.session.input_waiting.set()
    for name, words in commands:
        before = gtp.session.position, dict(gtp.session.clocks)
        reply = gtp.reply(" ".join([name, *words]).replace("\n", ""))
        assert "internal error" not in reply
        assert reply == "" or (reply[0] in "=?" and reply.index("\n\n") == len(reply) - 2)
        assert not reply.startswith("?") or (gtp.session.position, gtp.session.clocks) == before


def test_play_captures_and_undo():
    gtp = Gtp()
    gtp("boardsize 5", "play W a1", "play BLACK A2", "play b b1")
    assert (gtp("list_stones w"), gtp("list_stones b")) == ("", "A2 B1")
    assert "Black (X) has captured 1" in gtp("showboard")
    assert gtp.reply("play w A1") == gtp.reply("play w A2") == "? illegal move\n\n"
    assert gtp("undo", "list_stones w") == "A1"


def test_komi_and_rules_outlive_the_board_and_handicap_is_outside_the_history():
    gtp = Gtp()
    gtp("komi -3.25", "kata-set-rules AGA", "boardsize 9 13", "clear_board")
    assert (gtp("get_komi"), json.loads(gtp("kata-get-rules"))["whiteHandicapBonus"]) == ("-3.25", "N-1")
    assert gtp("fixed_handicap 2") == "C4 G10"
    assert gtp.reply("undo") == "? cannot undo\n\n"
    assert gtp.reply("place_free_handicap 2") == "? board not empty\n\n"
    assert len(set(gtp("clear_board", "place_free_handicap 116").split())) == 116


@pytest.mark.parametrize("rules", PRESETS.values(), ids=PRESETS)
def test_rules_survive_json(rules):
    assert parse_rules(format_rules(rules)) == rules


def test_resigning_leaves_the_history_alone():
    gtp = Gtp(Scripted(RESIGN))
    assert (gtp("genmove w"), gtp.reply("undo")) == ("resign", "? cannot undo\n\n")


@pytest.mark.parametrize(
    ("commands", "least", "most"),
    [
        ([], 2, 2),
        (["time_settings 0 0 0"], 2, 2),
        (["time_settings 0 5 0"], 2, 2),
        (["time_settings 0 10 1"], 8, 9.5),
        (["time_settings 600 0 0"], 2, 5),
        (["time_settings 0 10 25"], 0.05, 0.4),
        (["time_settings 600 0 0", "time_left b 3 0"], 0, 0.1),
        (["time_settings 600 300 25", "time_left b 6 3"], 1, 1.5),
        (["time_settings 0 10 1", "time_left w 1 1"], 8, 9.5),
    ],
)
def test_the_clock_sets_the_budget(commands, least, most):
    recorder = Scripted(PASS)
    Gtp(recorder, visits=None)(*commands, "genmove b")
    assert least <= recorder.budgets[0].seconds <= most


@pytest.mark.parametrize("kind", ["random", "minimax", "mcts", "policy", "cnn-mcts"])
def test_reg_genmove_repeats_and_does_not_play(kind):
    gtp = Gtp(agent(kind), visits=50)
    gtp("boardsize 9", "play b E5", "play w C3")
    first = gtp("reg_genmove b")
    assert gtp("genmove b", "genmove w", "undo", "undo", "reg_genmove b") == first
    assert gtp("list_stones b") == "E5"


@pytest.mark.parametrize("kind", ["random", "cnn-mcts"])
def test_the_final_verdict(kind):
    gtp = Gtp(agent(kind))
    walls = [
        f"play {color} {column}{row}"
        for color, columns in (("b", "BE"), ("w", "FH"))
        for column in columns
        for row in range(1, 10)
    ]
    gtp("boardsize 9", "komi 0.5", *walls, "play b C5", "play b D5", "play w G5", "play w A1", "play w A2", "play b A5")
    assert gtp("final_status_list dead") == "A2 A1"
    assert len(gtp("final_status_list alive").splitlines()) == 2
    assert (gtp("final_status_list seki"), gtp("final_score")) == ("", "B+8.5")


def test_loadsgf_gives_the_position_before_a_move(tmp_path):
    (path := tmp_path / "game.sgf").write_text("(;SZ[9]KM[5.5]AB[cc][gg];W[ee];B[aa](;W[bb])(;W[hh]))")
    gtp = Gtp()
    assert gtp(f"loadsgf {path} 1", "list_stones w") == ""
    assert gtp(f"loadsgf {path} 3", "list_stones b") == "A9 C7 G3"
    assert (gtp(f"loadsgf {path} 99", "list_stones w"), gtp("get_komi")) == ("B8 E5", "5.5")
    assert gtp("undo", "list_stones w") == "E5"

"""The engine without I/O: a line in, a reply out."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gobot.engine.rules import PRESETS
from gobot.engine.scoring import count
from gobot.engine.values import RESIGN, Point
from gobot.gtp.engine import COMMANDS
from gobot.gtp.rules_json import format_rules, parse_rules
from gobot.gtp.syntax import parse_command
from tests.gtp.dialogue import Gtp, Scripted, agent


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
        ("known_command kgs-chat", "= false\n\n"),
        ("kata-list_time_settings", "= none absolute byoyomi canadian fischer fischer-capped\n\n"),
        ("set_position b A1 w A1", "? a point is set up twice\n\n"),
        ("set_position b A1 w A2 w B1", "? a chain is set up with no liberty\n\n"),
        ("gg-undo 1", "? cannot undo\n\n"),
        ("printsgf no/such/folder/a.sgf", "? cannot save file: there is no such folder\n\n"),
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
        "lz-analyze ownership true",
        "kata-analyze -5",
        "kata-analyze minmoves",
        "lz-analyze avoid b A1 0",
        "lz-analyze avoid b A20 1",
        "lz-genmove_analyze allow b A1 1 allow b A2 1",
        "kata-analyze avoid w A1 1 allow w A2 1",
        "set_position b",
        "set_position b pass",
        "time_settings -1 0 0",
        "time_left b 1 -1",
        "kata-time_settings fischer 10",
        "kgs-time_settings hourglass 10",
        "gobot-param colour red",
    ],
)
def test_syntax_errors(line):
    assert Gtp().reply(line).startswith("? syntax error")


WORDS = st.sampled_from(["b", "W", "a1", "B2", "e5", "pass", "0", "2", "5", "-1", "6.5", "dead", "{", "aga"]) | st.text(
    max_size=4
)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(sorted(set(COMMANDS) - {"printsgf"})) | st.text(max_size=5), st.lists(WORDS, max_size=3)
        ),
        max_size=8,
    )
)
def test_any_line_gets_one_reply_or_none_and_a_failure_changes_nothing(commands):
    gtp = Gtp()
    gtp("boardsize 5")
    gtp.session.input_waiting.set()
    for name, words in commands:
        before = gtp.session.position, dict(gtp.session.time.clocks)
        reply = gtp.reply(" ".join([name, *words]).replace("\n", ""))
        assert "internal error" not in reply
        assert reply == "" or (reply[0] in "=?" and reply.index("\n\n") == len(reply) - 2)
        assert not reply.startswith("?") or (gtp.session.position, gtp.session.time.clocks) == before


@given(
    st.none() | st.integers(0, 2**31 - 1),
    st.lists(st.text("abZ09_-.é", min_size=1).filter(lambda word: not word.isdigit()), min_size=1, max_size=4),
    st.text(st.characters(exclude_characters="\n")),
    st.randoms(),
)
def test_a_command_survives_blanks_control_characters_and_comments(identifier, words, comment, random):
    sent = "" if identifier is None else str(identifier)
    spaced = "".join(word + "".join(random.choices(" \t", k=random.randint(1, 3))) for word in [sent, *words])
    noisy = "".join(character + random.choice(["", "", "\0", "\r", "\x1b", "\x7f"]) for character in spaced)
    command = parse_command(f"{noisy}#{comment}\n")
    assert (command.id, command.name, *command.arguments) == (sent, *words)


def test_play_takes_a_ko_violation_and_genmove_never_makes_one():
    ko = ["boardsize 5", "set_position b B1 b A2 w C1 w B2", "play w A1"]
    gtp = Gtp()
    assert gtp(*ko, "play b B1", "list_stones w") == "B2 C1"
    stubborn = Gtp(Scripted(Point(1, 4)))
    assert stubborn(*ko, "genmove b") != "B1"


def test_one_rule_changes_and_kgs_rules_outlive_the_board():
    gtp = Gtp()
    gtp("kata-set-rules japanese", "kata-set-rule ko situational")
    assert gtp.reply("kata-set-rule hasButton true") == "? the button needs area scoring\n\n"
    assert {key: json.loads(gtp("kata-get-rules"))[key] for key in ("ko", "tax")} == {
        "ko": "SITUATIONAL",
        "tax": "SEKI",
    }
    for word, name in (("chinese", "chinese-kgs"), ("new_zealand", "new-zealand"), ("aga", "aga")):
        assert gtp(f"kgs-rules {word}", "boardsize 9", "clear_board", "kata-get-rules") == format_rules(PRESETS[name])


def test_a_position_set_up_as_sabaki_does_gives_white_no_handicap_points():
    gtp = Gtp()
    gtp("komi 0", "boardsize 9", "set_free_handicap " + " ".join(f"E{row}" for row in range(1, 10)))
    gtp(*(f"play w F{row}" for row in range(1, 10)))
    assert (gtp.session.position.handicap, str(count(gtp.session.position))) == (0, "B+9")
    gtp("gg-undo 8")
    assert gtp.session.position.handicap == 9


def test_set_position_has_no_history_captures_or_handicap():
    gtp = Gtp()
    gtp("boardsize 3", "komi 0", "play w A1", "kata-set-rules aga", "set_position b B2 b B1 b B3")
    assert (gtp("list_stones w"), gtp("final_score"), gtp.reply("undo")) == ("", "B+9", "? cannot undo\n\n")
    assert gtp("set_position", "list_stones b") == ""


def test_printsgf_reads_back(tmp_path):
    gtp, path = Gtp(), tmp_path / "my game.sgf"
    gtp("boardsize 9 7", "komi 0.5", "kgs-rules japanese", "set_free_handicap C3 G5", "play w E4", "play b pass")
    text = gtp("printsgf")
    assert gtp(f'printsgf "{path}"') == ""
    assert path.read_text().strip() == text == gtp("printsgf -") == Gtp()(f"loadsgf {path} 9", "printsgf")
    assert f"RE[{gtp('play w pass', 'final_score')}]" in gtp("printsgf")


def test_moves_before_a_setup_in_mid_game_are_written_and_taken_back(tmp_path):
    (path := tmp_path / "game.sgf").write_text("(;SZ[9];B[aa];W[bb];AE[aa]AW[cc]PL[W];W[dd];AB[ee])")
    gtp = Gtp()
    assert gtp(f"loadsgf {path}", "komi 3", "printsgf").endswith(";B[aa];W[bb];AE[aa]AW[cc]PL[W];W[dd];AB[ee]PL[B])")
    assert (gtp("undo", "list_stones w"), gtp("list_stones b"), gtp("get_komi")) == ("B8 C7", "", "3.0")
    assert (gtp.reply("gg-undo 3"), gtp("undo", "list_stones b")) == ("? cannot undo\n\n", "A9")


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

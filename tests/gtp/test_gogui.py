import re

from tests.gtp.dialogue import Gtp, agent

POINT, NUMBER = r"[A-J][1-9]", r"-?\d+(\.\d+)?"
GFX_LINE = rf"(INFLUENCE|LABEL)( {POINT} {NUMBER})*|CIRCLE( {POINT})*|VAR( [bw] ({POINT}|pass))*|TEXT .*"


def test_every_entry_of_the_menu_works_and_pictures_are_well_formed():
    gtp = Gtp(agent("cnn-mcts"), visits=30)
    gtp("boardsize 9", "komi 0.5", "set_free_handicap C3 G7 C7 G3 E5")
    entries = [line.split("/") for line in gtp("gogui-analyze_commands").splitlines()]
    assert {kind for kind, _, _ in entries} >= {"gfx", "param", "plist"}
    for kind, _, command in entries:
        reply = gtp(command)
        assert kind != "gfx" or all(re.fullmatch(GFX_LINE, line) for line in reply.splitlines() or [""]), reply
    assert sum(map(float, gtp("gobot-ownership").split()[2::2])) > 20
    assert gtp("gobot-best_line").startswith("VAR w ")


def test_live_graphics_wait_for_gogui(capsys):
    gtp = Gtp(agent("cnn-mcts"))
    gtp("boardsize 9", "gobot-candidates")
    assert "gogui-gfx" not in capsys.readouterr().err
    gtp("gogui-analyze_commands", "gobot-candidates")
    assert re.match(rf"gogui-gfx:\n(({GFX_LINE})\n)+\n", capsys.readouterr().err)
    gtp("gobot-param live_graphics 0", "gobot-candidates")
    assert capsys.readouterr().err == ""


def test_parameters_take_back_what_they_show_and_have_effect():
    gtp = Gtp(agent("cnn-mcts"))
    shown = gtp("gobot-param")
    assert gtp(*(f"gobot-param {line.split(maxsplit=1)[1]}" for line in shown.splitlines()), "gobot-param") == shown
    assert " 17 visits" in gtp("boardsize 9", "gobot-param visits 17", "gobot-candidates")
    assert "TERRITORY" in gtp("gobot-param rules japanese", "kata-get-rules")


def test_a_sequence_is_all_or_nothing_and_comes_back_singly():
    gtp = Gtp()
    assert gtp.reply("gogui-play_sequence b A1 w A2 b A2") == "? illegal move\n\n"
    assert gtp("list_stones b") == ""
    assert gtp("gogui-play_sequence b A1 w A2 b A3 w pass b A4", "undo", "gg-undo 2", "list_stones b") == "A1"
    assert (gtp.reply("gg-undo 3"), gtp("gg-undo", "list_stones w")) == ("? cannot undo\n\n", "")


def test_setup_needs_an_empty_board_and_names_the_player():
    gtp = Gtp()
    gtp("gogui-setup b A1 w B2", "gogui-setup_player w")
    assert gtp.reply("gogui-setup b C3") == "? board not empty\n\n"
    assert "AB[as]AW[br]PL[W]" in gtp("printsgf")

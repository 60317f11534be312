"""The streaming commands of `gobot gtp`, through real pipes."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.peers import ROOT, missing, program
from tests.support.processes import GOBOT, Engine

WHITE_IS_LOST = ["boardsize 9", "komi -10", "set_free_handicap C3 G7 C7 G3 E5"]


@pytest.fixture(scope="module")
def shared_engine():
    with Engine([*GOBOT, "gtp", "--threads", "1", "--seed", "1"]) as engine:
        yield engine


@pytest.fixture
def engine(shared_engine):
    for line in ["gobot-param visits 30", "gobot-param seconds 0", "time_settings 0 1 0", *WHITE_IS_LOST]:
        shared_engine.ask(line)
    return shared_engine


def first_report(engine, command, stop="", visits=20):
    """The first whose best move has that many visits, since an interval may hold any number of them."""
    engine.write(f"9 {command}")
    assert engine.process.stdout.readline() == "=9\n"
    reports = (line.rstrip("\n") for line in engine.process.stdout)
    report = next(each for each in reports if int(candidates(each)[0]["visits"][0]) >= visits)
    engine.write(stop)
    engine.read_reply()
    assert "  " not in report
    return report


def parsed(text):
    """Each key, with the words up to the next."""
    return {
        key: words.split() for key, words in re.findall(r"(?<!\S)((?!pass)[a-z]\w+)((?: (?:pass|[^a-z ]\S*))*)", text)
    }


def candidates(report):
    return [parsed(block) for block in re.split(" ?rootInfo | ownership ", report)[0].split("info ")[1:]]


def test_each_dialect_has_its_units_and_ends_each_move_with_its_line(engine):
    lz, kata = (candidates(first_report(engine, f"{name}-analyze 5")) for name in ("lz", "kata"))
    for blocks in (lz, kata):
        assert [block["order"] for block in blocks] == [[str(order)] for order in range(len(blocks))]
        assert all(list(block)[-1] == "pv" and block["pv"][0] == block["move"][0] for block in blocks)
        assert float(blocks[0]["scoreMean"][0]) < -10
    assert 0 <= int(lz[0]["lcb"][0]) <= int(lz[0]["winrate"][0]) < 2000
    assert 1 < sum(int(block["prior"][0]) for block in lz) <= 10_050
    assert 0 <= float(kata[0]["lcb"][0]) <= float(kata[0]["winrate"][0]) < 0.2
    assert set(kata[0]) >= {"scoreLead", "scoreStdev", "scoreSelfplay", "utility", "utilityLcb", "weight", "edgeVisits"}
    assert int(candidates(first_report(engine, "lz-analyze b 5"))[0]["winrate"][0]) > 8000


def test_every_kata_option(engine):
    options = "rootInfo ownership ownershipStdev movesOwnership movesOwnershipStdev pvVisits pvEdgeVisits noResultValue"
    report = first_report(engine, f"kata-analyze w interval 10 maxmoves 2 {' true '.join(options.split())} true")
    root, blocks = parsed(report.partition("rootInfo ")[2]), candidates(report)
    assert 1 <= len(blocks) <= 2
    assert len(blocks[0]["pv"]) == len(blocks[0]["pvVisits"]) == len(blocks[0]["pvEdgeVisits"])
    assert 0 <= float(blocks[0]["noResultValue"][0]) <= 1
    for values, key in ((root, "ownership"), (blocks[0], "movesOwnership")):
        assert len(values[key]) == len(values[f"{key}Stdev"]) == 81
        assert sum(map(float, values[key])) < 0 < sum(map(float, values[f"{key}Stdev"]))
    assert float(root["scoreLead"][0]) < 0


def test_ownership_runs_from_the_top_left(engine):
    engine.ask("boardsize 9 7")
    engine.ask("set_position " + " ".join(f"b C{row} w D{row}" for row in range(1, 8)) + " b B2 b B6 w G4")
    ownership = list(map(float, parsed(first_report(engine, "kata-analyze b 5 ownership true"))["ownership"]))
    assert [value > 0 for value in ownership] == ([True] * 3 + [False] * 6) * 7


def test_allow_avoid_and_minmoves(engine):
    assert {each["move"][0] for each in candidates(first_report(engine, "lz-analyze 5 allow w A1,B1 1"))} <= {
        "A1",
        "B1",
    }
    assert len(candidates(first_report(engine, "lz-analyze 5 minmoves 70"))) >= 70
    best = candidates(first_report(engine, "lz-analyze 5"))[0]["move"][0]
    assert f"move {best} " not in first_report(engine, f"lz-analyze 5 avoid w {best} 1 avoid w pass 9")
    assert engine.ask("lz-genmove_analyze allow w J9 1").endswith("\nplay J9")


@pytest.mark.parametrize("command", ["lz-genmove_analyze", "kata-genmove_analyze w ownership true"])
def test_a_move_comes_after_a_report_and_is_played(engine, command):
    report, play = engine.ask(command).splitlines()
    assert report.startswith("info move ")
    assert play == f"play {engine.ask('list_stones w')}"


def test_input_does_not_cut_a_move_short_but_goguis_interrupt_does(engine):
    engine.ask("gobot-param visits 0")
    engine.ask("gobot-param seconds 1000")
    engine.write("kata-genmove_analyze w 2\nname")
    assert engine.process.stdout.readline() == "=\n"
    assert all(engine.process.stdout.readline().startswith("info ") for _ in range(5))
    engine.write("# interrupt")
    assert (engine.read_reply().splitlines()[-1][:5], engine.read_reply()) == ("play ", "= gobot")
    engine.ask("gobot-param visits 30")
    engine.write("# interrupt")
    assert int(parsed(engine.ask("kata-genmove_analyze b rootInfo true").partition("rootInfo")[2])["visits"][0]) >= 30


def test_hundreds_of_rapid_cycles_as_lizzie_makes_them_stay_in_step(engine):
    for cycle in range(200):
        engine.write(f"{cycle} lz-analyze 1")
        assert engine.process.stdout.readline() == f"={cycle}\n"
        engine.write("1000 undo" if cycle % 2 else f"1000 play w A{cycle % 9 + 1}")
        assert all(line.startswith("info ") for line in engine.read_reply().splitlines())
        assert engine.read_reply() == "=1000"
    assert engine.ask("list_stones w") == ""


@pytest.mark.parametrize("kind", ["mcts", "policy", "minimax"])
def test_the_other_agents_analyse_too(kind):
    with Engine([*GOBOT, "gtp", "--agent", kind, "--seed", "1"]) as engine:
        for line in WHITE_IS_LOST:
            engine.ask(line)
        report = first_report(engine, "kata-analyze w 5 rootInfo true ownership true", "# interrupt", visits=1)
        root = parsed(report.partition("rootInfo ")[2])
        assert candidates(report)
        assert max(float(root["scoreLead"][0]), sum(map(float, root["ownership"]))) < 0


def test_sabakis_own_client_syncs_analyses_and_plays(monkeypatch):
    monkeypatch.setenv("NODE_PATH", os.environ.get("GOBOT_TEST_NODE_MODULES", str(ROOT / ".peers" / "node_modules")))
    if not Path(os.environ["NODE_PATH"], "@sabaki", "gtp").is_dir():
        missing("needs npm's @sabaki/gtp; set GOBOT_TEST_NODE_MODULES to its node_modules")
    script = Path(__file__).with_name("sabaki_client.js")
    engine = [*GOBOT, "gtp", "--visits", "20", "--seed", "1"]
    done = subprocess.run([program("node"), script, *engine], capture_output=True, timeout=250)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert (seen["name"], seen["errors"]) == ("gobot", [])
    assert int(seen["version"].split(".")[1]) >= 15
    assert {"kata-analyze", "kata-genmove_analyze"} <= set(seen["commands"])
    assert not {"analyze", "genmove_analyze", "kgs-chat"} & set(seen["commands"])
    assert [len(candidates(line)) > 0 for line in seen["reports"]] == [True] * 4
    assert len(seen["white"]) == 4
    assert sorted(seen["white"]) == sorted(move["args"][1] for move in seen["history"] if move["args"][0] == "W")

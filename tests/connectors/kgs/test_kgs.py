"""`gobot serve` on KGS, through a stand-in for the bridge."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import closing

import pytest

from gobot.connectors.kgs import notices
from gobot.connectors.kgs.properties import format_properties
from gobot.connectors.kgs.settings import KgsSettings
from gobot.engine.threads import in_background
from gobot.errors import GobotError
from gobot.store.games import Store
from tests.connectors.kgs.stand_in import PASSWORD, PATIENCE, Kgs
from tests.support.processes import GOBOT, faulty_engine, one_line_error, run_gobot

WALLS = [(color, f"{column}{row}") for row in range(1, 10) for color, column in (("b", "E"), ("w", "F"))]


class Daemon:
    def __init__(self, folder, kgs):
        self.folder, self.kgs, self.config, self.process = folder, kgs, folder / "gobot.yaml", None
        self.configure()

    def configure(self, agent="{kind: random}", more=""):
        self.config.write_text(
            f"state_dir: state\nagent: {agent}\nweb: {{enabled: false}}\n"
            f"kgs: {{jar: kgsGtp.jar, name: mybot, host: 127.0.0.1, board_size: 9, {more}}}\n"
        )

    def start(self, **bridge):
        with (self.folder / "log").open("w") as log:
            command, environment = [*GOBOT, "serve", "-c", self.config], os.environ | self.kgs.environment
            self.process = subprocess.Popen(command, stderr=log, env=environment | {"GOBOT_LOG_LEVEL": "DEBUG"})
        return self.kgs.next_bridge(**bridge)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def wait_to_log(self, text):
        deadline = time.monotonic() + PATIENCE
        while text not in self.log:
            assert time.monotonic() < deadline, self.log
            time.sleep(0.02)

    def stop(self):
        """The games that it recorded, the first first."""
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0
        return self.games()

    def games(self):
        assert "Traceback" not in self.log
        with closing(Store(self.folder / "state")) as store:
            return [(game.pairing.opponent, game.result, game.moves) for game in store.games("kgs")[::-1]]


@pytest.fixture
def daemon(tmp_path):
    with closing(Kgs(tmp_path)) as kgs:
        yield (daemon := Daemon(tmp_path, kgs))
        if daemon.process:
            daemon.process.kill()
            daemon.process.wait()


def test_a_session_of_probes_undo_handicap_and_adjournment(daemon):
    daemon.configure(more="rules: New Zealand, clock: 5:00 + 25/5:00")
    bridge = daemon.start()
    assert bridge.seen["permissions"] == 0o600
    assert bridge.seen["arguments"][:2] == ["-jar", str(daemon.kgs.jar)]
    assert "s3cr" not in str((bridge.seen["arguments"], bridge.seen["environment"]))
    wanted = {"mode": "custom", "rules": "newzealand", "rules.boardSize": "9", "rules.time": "5:00+25/5:00"}
    assert bridge.properties.items() >= (wanted | {"password": "s3cr\\\\et #\\u00e9"}).items()
    assert not {"engine", "engine.port", "gtp.in"} & set(bridge.properties)
    assert not {"kgs-chat", "loadsgf", "printsgf"} & set(bridge.commands)
    bridge.log("x" * 300_000)
    bridge.log(f"WARNING: {PASSWORD} or {bridge.properties['password']}")

    assert bridge.reply("boardsize 37") == "? unacceptable size\n\n"
    bridge.ask("boardsize 13", "kgs-time_settings canadian 60 300 25")
    bridge.start_game("black", "alice")
    bridge.genmove("b")
    bridge.play("w", bridge.free_point())
    bridge.genmove("b")
    bridge.undo(2)
    bridge.end_game("W+Res.")

    bridge.start_game("black", "carol")
    bridge.genmove("b")

    bridge.start_game("black", "bob")
    assert len(set(bridge.ask("place_free_handicap 5").split())) == 5
    bridge.play("w", "A1")
    bridge.genmove("b")
    bridge.end_game()
    bridge.ask("boardsize 19", "kgs-time_settings none")
    bridge.play("w", "pass")
    bridge.genmove("b")
    bridge.end_game("B+12.5")

    assert daemon.stop() == [("alice", "W+R", 1), ("carol", "?", 1), ("bob", "B+12.5", 4)]
    assert "[secret] or [secret]" in daemon.log
    assert not any(b"s3cr" in file.read_bytes() for file in daemon.folder.rglob("*") if file.is_file())


def test_a_dead_bridge_is_restarted_ever_more_slowly_and_its_game_resumed(daemon):
    bridge = daemon.start()
    bridge.start_game("white", "alice")
    for _ in range(3):
        bridge.play("b", bridge.free_point())
        bridge.genmove("w")
    bridge.tell("exit", 1)
    daemon.kgs.next_bridge().tell("exit", 1)
    resumed = daemon.kgs.next_bridge()
    resumed.start_game("white", "alice", moves=bridge.moves)
    resumed.play("b", resumed.free_point())
    resumed.genmove("w")
    resumed.end_game("W+Time")
    assert daemon.stop() == [("alice", "W+T", 8)]
    assert re.findall(r"again in (\d+) s", daemon.log) == ["1", "2"]


def test_a_bridge_that_dies_during_a_drain_is_restarted_for_its_game_alone(daemon):
    bridge = daemon.start()
    bridge.start_game("black", "alice")
    bridge.genmove("b")
    daemon.process.terminate()
    daemon.wait_to_log("Finishing 1 live")
    bridge.tell("exit", 1)
    resumed = daemon.kgs.next_bridge()
    assert (resumed.properties["mode"], resumed.properties["opponent"]) == ("wait", "alice")
    resumed.start_game("black", "alice", moves=[*bridge.moves, ("w", bridge.free_point())])
    resumed.genmove("b")
    resumed.end_game("B+Res.")
    assert daemon.process.wait(PATIENCE) == 0
    assert daemon.games() == [("alice", "B+R", 3)]


def test_a_game_resumed_after_a_restart_keeps_its_record(daemon):
    def handicap_game(moves):
        bridge = daemon.start()
        bridge.start_game("white", "alice")
        bridge.ask("set_free_handicap G7 C3")
        for move in moves:
            bridge.play(*move)
        bridge.ask("genmove w")
        return bridge

    moves = [("w", "A1"), ("b", "E5"), ("w", "A2"), ("b", "E6")]
    handicap_game(moves[:2]).end_game()
    assert daemon.stop() == [("alice", "?", 3)]
    handicap_game(moves).end_game("B+Res.")
    assert daemon.stop() == [("alice", "B+R", 5)]


def test_time_left_counts_in_a_game_that_goes_on_after_an_adjournment(daemon):
    daemon.configure("{kind: mcts, threads: 1, seconds: 1000}")
    bridge = daemon.start()
    bridge.start_game(clock="absolute 100000")
    bridge.end_game()
    bridge.ask("time_left b 1 0")
    assert bridge.genmove("b") != "resign"  # On the old clock it would think for longer than the stand-in waits.


def test_a_dispute_is_played_out_and_a_stop_waits_for_the_end(daemon):
    daemon.configure("{visits: 30, seed: 1, threads: 1, device: cpu, level: adaptive}")
    bridge = daemon.start()
    eyes = [("b", "C3"), ("w", "H3"), ("b", "C7"), ("w", "H7"), ("b", "B5"), ("w", "A1"), ("b", "D5"), ("w", "pass")]
    bridge.start_game("black", "alice", moves=WALLS + eyes)
    daemon.process.terminate()
    assert (bridge.genmove("b"), bridge.ask("final_status_list dead")) == ("pass", "A1")
    bridge.undo(1)
    bridge.play("b", "pass")
    assert bridge.ask("final_status_list dead") == "A1"
    bridge.undo(1)
    while bridge.genmove("b", "kgs-genmove_cleanup") != "pass":
        bridge.play("w", "pass")
    assert (bridge.board().get(0, 0), bridge.ask("final_status_list dead")) == (None, "")
    bridge.end_game()
    bridge.wait_for_exit()
    assert daemon.process.wait(PATIENCE) == 0
    assert daemon.games() == [("alice", "B+8.5", len(bridge.moves))]
    with closing(Store(daemon.folder / "state")) as store:
        assert (store.game(1).pairing.level, len(store.appraisals(1)) > 0) == ("full", True)


def test_new_terms_wait_for_the_end_of_the_game(daemon):
    bridge = daemon.start()
    bridge.start_game()
    daemon.configure(more="rules: aga")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_to_log("eloaded")
    bridge.genmove("b")
    bridge.end_game("Jigo")
    assert daemon.kgs.next_bridge().properties["rules"] == "aga"
    assert daemon.stop() == [("alice", "0", 1)]


def test_gives_up_on_a_refused_password(daemon):
    bridge = daemon.start(logs_in=False)
    bridge.log("SEVERE: Unexpected disconnect: Login failed. The password is wrong.")
    assert daemon.process.wait(PATIENCE) == 77
    assert "KGS refused the name or password of mybot" in daemon.log
    assert daemon.log.count("Starting the KGS bridge") == 1


def test_check_logs_in_without_offering_a_game(daemon):
    checking = in_background(lambda: run_gobot("check", "-c", daemon.config, env=daemon.kgs.environment))
    assert daemon.kgs.next_bridge().properties["mode"] == "wait"
    done = checking.result()
    assert (done.returncode, "Logged in to KGS as mybot" in done.stdout + done.stderr) == (0, True)


def test_an_engine_does_not_inherit_the_password(daemon):
    seen = daemon.folder / "environment"
    engine = ["sh", "-c", f'env > {seen}; exec "$@"', "sh", *faulty_engine(daemon.folder / "engine.log")]
    daemon.configure(json.dumps({"kind": "gtp", "command": engine}))
    bridge = daemon.start()
    bridge.start_game()
    bridge.genmove("b")
    assert ("STAND_IN_PORT" in seen.read_text(), "s3cr" in seen.read_text()) == (True, False)


def test_what_is_missing_is_named(daemon):
    environment = daemon.kgs.environment | {"GOBOT_KGS_PASSWORD": ""}
    assert "GOBOT_KGS_PASSWORD" in one_line_error(run_gobot("serve", "-c", daemon.config, env=environment))


@pytest.mark.parametrize("keys", [{"clock": "10"}, {"mode": "wait"}, {"automatch_rank": "2d"}, {"komi": 6.3}])
def test_terms_that_the_bridge_would_reject_are_refused_first(keys):
    with pytest.raises(GobotError, match=next(iter(keys))):
        KgsSettings.checked(keys, "file")


def test_text_cannot_add_a_property():
    lines = format_properties(KgsSettings(talk=" hi\nengine=x\\\r😀"), "secret-word").splitlines()
    assert r"talk=\u0020hi\u000aengine=x\\\u000d\ud83d\ude00" in lines


def test_only_a_refusal_is_taken_for_one():
    assert not notices.is_refusal("SEVERE: Unexpected disconnect: Connection refused")
    assert notices.is_refusal("SEVERE: Unexpected disconnect: There is no account with that name.")

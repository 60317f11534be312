"""KGS as its bridge shows it to an engine: the commands in their order, and the log. sgfmill referees."""

import json
import os
import socket
import sys
from pathlib import Path

from sgfmill import boards, common

PASSWORD = "s3cr\\et #é"
PATIENCE = 120


class Kgs:
    def __init__(self, folder):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(PATIENCE)
        self.jar, java = folder / "kgsGtp.jar", folder / "java"
        self.jar.touch()
        java.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "{Path(__file__).with_name("java.py")}" "$@"\n')
        java.chmod(0o755)
        self.environment = {
            "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
            "STAND_IN_PORT": str(self._listener.getsockname()[1]),
            "GOBOT_KGS_PASSWORD": PASSWORD,
        }

    def close(self):
        self._listener.close()

    def next_bridge(self, logs_in=True):
        connection, _ = self._listener.accept()
        connection.settimeout(PATIENCE)
        bridge = Bridge(connection)
        bridge.commands = bridge.ask("list_commands").split()
        assert bridge.ask("name") == "gobot"
        bridge.version = bridge.ask("version")
        assert "#" not in bridge.version
        if logs_in:
            bridge.log("FINE: Login successful.")
        return bridge


class Bridge:
    def __init__(self, connection):
        with connection:
            self._link = connection.makefile("rw")
        self.seen = json.loads(self._link.readline())
        self.properties = dict(line.split("=", 1) for line in self.seen["properties"].splitlines())
        self.moves = []

    def tell(self, verb, text):
        print(json.dumps([verb, text]), file=self._link, flush=True)

    def log(self, line):
        self.tell("log", line)

    def reply(self, command):
        self.tell("ask", command)
        return json.loads(self._link.readline())

    def ask(self, *commands):
        for command in commands:
            reply = self.reply(command)
            assert reply.startswith("="), f"{command}: {reply}"
        return reply[1:].strip()

    def wait_for_exit(self):
        assert self._link.readline() == ""

    def start_game(self, color="black", opponent="alice", rules="chinese", clock="byoyomi 600 30 5", moves=()):
        self.log(f"FINE: Starting game as {color} against {opponent}")
        self.ask(f"kgs-rules {rules}", "boardsize 9", "clear_board", "komi 0.5", f"kgs-time_settings {clock}")
        self.moves = []
        for move in moves:
            self.play(*move)

    def play(self, color, vertex):
        self.ask(f"play {color} {vertex.lower()}")
        self.moves.append((color, vertex))

    def genmove(self, color, command="genmove"):
        vertex = self.ask(f"{command} {color}")
        if vertex != "resign":
            self.moves.append((color, vertex))
            self.board()
            self.ask(f"time_left {color} 500 0")
        return vertex

    def undo(self, count):
        self.ask(*["undo"] * count)
        del self.moves[-count:]

    def board(self):
        board, ko = boards.Board(9), None
        for color, vertex in self.moves:
            point = common.move_from_vertex(vertex, 9)
            assert point is None or point != ko
            ko = point and board.play(*point, color)
        return board

    def free_point(self):
        board = self.board()
        return next(common.format_vertex(point) for point in board.board_points if not board.get(*point))

    def end_game(self, result=None):
        if result:
            self.log(f"FINE: Game is over and scored (final result = {result}), leaving game.")
        self.ask("kgs-game_over")

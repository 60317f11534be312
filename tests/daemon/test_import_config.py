import pytest
import yaml

from gobot.config import Config
from gobot.daemon.gtp2ogs import Conversion
from gobot.errors import GobotError
from tests.support.processes import one_line_error, run_gobot

GTP2OGS = """\ufeff// Mine.\r
{
    apikey: "hunter2",
    server: "http://127.0.0.1:9",
    verbosity: 2,
    blacklist: [17, 'troll'],
    greeting: {en: "Hi", "zh-cn": "你好", no: "Hei"},
    bot: {command: ["./katago", "gtp", "-model", "a b.bin.gz"], manager: "pool", instances: 3, release_delay: 50},
    ending_bot: {command: ["gnugo"], allowed_resigns: 2},
    allowed_board_sizes: {width_range: [5, 19], height_range: [9, 9]},
    allowed_blitz_settings: {simple: {per_move_time_range: [3, 9]}, concurrent_games: 2},
    allowed_live_settings: {fischer: {time_increment_range: [20, 40], colour: 1}},
    allowed_correspondence_settings: null,
    allowed_rank_range: ["10k", "1p"],
    allowed_komi_range: [9, -9],
    min_move_time: 250,
    decline_new_challenges: true,
    mystery: true,
}
"""


def test_converts_a_file_names_what_is_left_and_guards_the_key(tmp_path):
    source, out = tmp_path / "config.json5", tmp_path / "new" / "gobot.yaml"
    source.write_text(GTP2OGS, encoding="utf-8")
    printed = run_gobot("import-config", source)
    dropped = {line.split(": ")[1] for line in printed.stderr.splitlines() if line.startswith("Not carried")}
    assert dropped == {
        "verbosity",
        "bot.release_delay",
        "allowed_live_settings.fischer.colour",
        "allowed_komi_range",
        "mystery",
    }
    assert "hunter2" not in printed.stdout + printed.stderr
    assert yaml.safe_load(printed.stdout)["ogs"]["min_move_seconds"] == 0.25

    assert run_gobot("import-config", source, "-o", out).returncode == 0
    assert "exists already" in one_line_error(run_gobot("import-config", source, "-o", out))
    assert "is a folder" in one_line_error(run_gobot("import-config", source, "-o", "."))
    config = Config.load(out)
    agent, ogs, accept = config.agent, config.ogs, config.ogs.accept
    assert (ogs.api_key().get_secret_value(), ogs.api_key_file.stat().st_mode & 0o777) == ("hunter2", 0o600)
    assert (agent.kind, agent.command[-1], agent.engines, agent.directory) == ("gtp", "a b.bin.gz", 3, tmp_path)
    assert (config.ending_agent.command, config.ending_agent.resignations) == (("gnugo",), 2)
    assert ogs.chat.greeting == {"en": "Hi", "zh-cn": "你好", "no": "Hei"}
    assert (accept.block, accept.ranks, accept.enabled) == (("17", "troll"), ("10k", "9p"), False)
    assert [accept.board_sizes.allows(*size) for size in ((5, 9), (9, 13))] == [True, False]
    assert dict(accept.max_games) == {"blitz": 2, "rapid": 3, "live": 3, "correspondence": 0}
    assert ogs.clock_ranges("blitz", "simple") == {"per_move": (3, 9)}
    assert ogs.clock_ranges("live", "fischer")["increment"] == (20, 40)
    assert ogs.clock_ranges("live", "byoyomi")["period"] == (10, 300)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"{a: ", "not JSON5"),
        (b"[]", "one object"),
        (b"\xff", "not UTF-8"),
        (b"[" * 9999, "nested"),
        (b"", "not JSON5"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (tmp_path / "c").write_bytes(content)
    with pytest.raises(GobotError, match=message):
        Conversion.of_file(tmp_path / "c")


@pytest.mark.parametrize("value", [None, 7, "text", [], [[]], {}, {"command": 7, "fischer": 7}])
def test_a_value_of_any_kind_is_carried_or_named(tmp_path, value):
    keys = ["bot", "ending_bot", "greeting", "allowed_board_sizes", "allowed_rank_range", "allowed_live_settings"]
    conversion = Conversion(dict.fromkeys([*keys, "min_move_time", "logfile", "whitelist"], value), tmp_path)
    assert conversion.dropped
    assert Config.checked(yaml.safe_load(conversion.as_yaml()), "test").ogs.undo == "never"

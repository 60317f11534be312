import pytest

from gobot.agents.registry import check_agent
from gobot.config import Config
from gobot.errors import GobotError
from tests.support.peers import ROOT
from tests.support.processes import one_line_error, run_gobot

EVERY_SECTION = """
state_dir: ~/.local/state/gobot
agent: {kind: cnn-mcts, model: builtin, device: auto, precision: auto, threads: 2, visits: null}
time: {lag_seconds: 0.5, max_move_seconds: 30, ponder: false}
web: {enabled: true, listen: "127.0.0.1:8765"}
ogs:
  server: http://127.0.0.1:9
  username: mybot
  transport: websocket
  min_move_seconds: 1
  accept:
    board_sizes: [9, 13, 19]
    ranks: [30k, 9p]
    time_systems: [fischer, byoyomi, simple, canadian, absolute]
    max_games: {blitz: 3, rapid: 3, live: 3, correspondence: 500}
    max_games_per_player: 1
  matchmaking:
    opponents: [otherbot]
    board_size: 9
    time_control: {system: fischer, initial: 60, increment: 5, max: 120}
    interval_seconds: 60
kgs: {jar: kgsGtp.jar, name: mybot, room: Computer Go}
"""


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, encoding="utf-8", **flags):
        (tmp_path / "gobot.yaml").write_bytes(text.encode(encoding))
        return Config.from_command_line(tmp_path / "gobot.yaml", flags)

    return write_and_load


def test_the_sample_shows_the_defaults():
    sample, defaults = Config.load(ROOT / "config" / "gobot.yaml").model_dump(), Config().model_dump()
    sample["ogs"]["username"], sample["agent"]["directory"] = None, defaults["agent"]["directory"]
    assert sample == defaults


@pytest.mark.parametrize("name", ["laptop", "ec2-gpu", "engine", "bot-vs-bot"])
def test_each_sample_loads(name):
    config = Config.load(ROOT / "config" / f"{name}.yaml")
    for agent in filter(None, (config.agent, config.opening_agent, config.ending_agent)):
        check_agent(agent)
    assert (config.ogs.matchmaking is not None) == (name == "bot-vs-bot")


def test_every_key_is_documented():
    def keys(values):
        for key, value in values.items():
            yield key
            yield from keys(value) if isinstance(value, dict) else ()

    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    optional = {"opening_agent": {}, "ending_agent": {}, "kgs": {}, "ogs": {"matchmaking": {"opponents": ["a"]}}}
    assert [key for key in keys(Config.checked(optional, "test").model_dump()) if key not in pages] == []


def test_files_as_people_save_and_type_them(load):
    clean = load(EVERY_SECTION)
    shouted = EVERY_SECTION.replace("cnn-mcts", "CNN-MCTS").replace("30k", "30K").replace("lag_seconds", "Lag-Seconds")
    assert load(shouted.replace("\n", "\r\n"), "utf-8-sig") == load(EVERY_SECTION, "utf-16") == clean
    assert load("").agent.kind == load("agent:\nogs:\n").agent.kind == "cnn-mcts"
    assert load("ogs: {username: 1234}").ogs.username == "1234"


def test_paths_are_relative_to_the_file_and_flags_to_the_shell(load, tmp_path):
    config = load("agent: {model: nets/a.bin.gz, visits: 5}\nogs: {api_key_file: key}", seconds=2)
    assert (config.agent.model, config.ogs.api_key_file) == (str(tmp_path / "nets/a.bin.gz"), tmp_path / "key")
    assert (config.agent.visits, config.agent.seconds, config.agent.directory) == (5, 2, tmp_path)
    assert load("agent: {model: a.bin.gz}", model="b.bin.gz").agent.model == "b.bin.gz"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ogs: {accept: {board_size: [9]}}", "ogs.accept.board_size: unknown key; the nearest is 'board_sizes'"),
        ("agent: {visits: 0}", "agent.visits: Input should be greater than or equal to 1"),
        ("agent: {visits: true}", "agent.visits: "),
        ("ogs: {accept: {board_sizes: }}", "ogs.accept.board_sizes: expected a list of sizes, all"),
        ("agent: mcts", "agent: expected keys with values"),
        ("ogs: {accept: {ranks: [9p, 30k]}}", "ogs.accept.ranks: ranks go from the weaker"),
        ("ogs: {server: online-go.com}", "ogs.server: expected an address"),
        ("time: {lag_seconds: .nan}", "time.lag_seconds: "),
        ("time: {}\ntime: {}", "line 2: 'time' is given twice"),
        ("agent:\n\tkind: mcts", "line 2: "),
        ("a: " + "[" * 5000, "line 1: nested"),
        ("#" * 300_000, "the file is over the limit"),
        ("a: !!python/object/apply:os.system [id]", "line 1: could not determine a constructor"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_the_file_and_the_place(load, tmp_path, text, message):
    with pytest.raises(GobotError) as error:
        load(text)
    assert str(error.value).startswith(f"{tmp_path / 'gobot.yaml'}: {message}")


def test_a_key_put_in_the_config_is_refused_without_being_shown(tmp_path):
    for line in ("api_key: hunter2", "api_key_file: hunter2"):
        (tmp_path / "c.yaml").write_text(f"ogs: {{server: 'http://127.0.0.1:9', username: bot, {line}}}")
        message = one_line_error(run_gobot("serve", "-c", tmp_path / "c.yaml"))
        assert "api_key_file" in message
        assert "hunter2" not in message


def test_the_key_file_may_have_a_mark_and_a_newline(load, tmp_path):
    (tmp_path / "key").write_text("abc\r\n", encoding="utf-8-sig")
    config = load("ogs: {username: bot, api_key_file: key}")
    assert config.ogs.api_key().get_secret_value() == "abc"


def test_numbers_are_taken_as_typed(load):
    config = load("agent: {command: [e, 0.10, 010, 1:30, 7], visits: 010, seconds: 1e-1}\nogs: {username: 0123}")
    assert (config.agent.command, config.ogs.username) == (("e", "0.10", "010", "1:30", "7"), "0123")
    assert (config.agent.visits, config.agent.seconds) == (10, 0.1)

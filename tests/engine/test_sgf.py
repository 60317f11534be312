import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sgfmill import sgf

from gobot.engine.handicap import fixed_handicap
from gobot.engine.position import Position, Setup
from gobot.engine.rules import PRESETS
from gobot.engine.sgf import MAX_SGF_BYTES, BadRecord, format_sgf, parse_sgf, read_sgf
from gobot.engine.values import Color
from tests.support.boards import played, random_game
from tests.support.peers import reference_data


@pytest.mark.parametrize("rules", ["chinese-ogs", "japanese", "aga", "new-zealand", "tromp-taylor"])
def test_a_written_game_reads_back(rules):
    setup = Setup(9, 13, PRESETS[rules], -2.5, tuple(sorted(fixed_handicap(3, 9, 13))), first=Color.WHITE, handicap=3)
    game = random_game(Position.start(setup), 1, 400)
    read = parse_sgf(format_sgf(game, {})).position
    assert (read.setup, read.turns) == (game.setup, game.turns)
    assert np.array_equal(read.grid, game.grid)


@given(st.text(st.sampled_from(list("[]\\();: aBWé\0\ud800")), max_size=12))
def test_names_and_chat_stay_text(text):
    written = format_sgf(played(Position.empty(9), "E5"), {"PB": text}, {1: {"C": text}})
    game, clean = sgf.Sgf_game.from_bytes(written.encode()), text.replace("\0", " ").replace("\ud800", " ")
    root, move = game.get_main_sequence()
    assert root.get("PB") == move.get("C") == parse_sgf(written).info["PB"] == clean


@pytest.mark.parametrize(
    "text",
    [
        "( ;SZ[9]AB[aa:bb];W[cc](;B[dd])(;B[ee]))",
        "From (a friend):\r\n(\r\nSZ[9]C[a wink (;]AB[bb:aa]\r\n;W[cc];B[dd])",
        "(;;sz[9]ab[AA:BB];w[CC];b[ dd ];)",
        "(;SiZe[9]AddBlack[aa][ab][ba][bb];White[C7];Black[dd])",
    ],
)
def test_odd_writers_give_the_same_game(text):
    position, clean = parse_sgf(text).position, parse_sgf("(;SZ[9]AB[aa][ab][ba][bb];W[cc];B[dd])").position
    assert (position.setup, position.turns) == (clean.setup, clean.turns)


@pytest.mark.parametrize(
    ("encoding", "declaration"),
    [
        ("latin-1", ""),
        ("latin-1", "CA[ISO-8859-1]"),
        ("utf-8-sig", ""),
        ("utf-16", "CA[UTF-8]"),
        ("gbk", "CA[GBK]"),
        ("utf-8", "CA[punycode]"),
        ("utf-8", "CA[UTF-16]"),
        ("utf-8", "CA[idna]"),
    ],
)
def test_an_encoding_never_costs_a_move(tmp_path, encoding, declaration):
    text = f"(;{declaration}SZ[9]PB[Müller, André]KM[5.5]PW[Hervé];B[aa]C[très bien joué];W[bb];B[cc])"
    (path := tmp_path / "game.sgf").write_bytes(text.encode(encoding))
    record = read_sgf(path)
    assert (record.position.komi, record.position.move_count) == (5.5, 3)
    assert record.info["PW"] == "Hervé"


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("gbk", "聂卫平"), ("cp932", "本因坊秀策 十段 ソ"), ("cp949", "이세돌"), ("cp1251", "Иван Петров")],
)
def test_a_name_is_read_with_no_declared_charset(tmp_path, encoding, name):
    (path := tmp_path / "game.sgf").write_bytes(f"(;SZ[9]PB[{name}]KM[5.5]PW[{name}];B[aa];W[bb])".encode(encoding))
    record = read_sgf(path)
    assert (record.info["PB"], record.position.komi, record.move_count) == (name, 5.5, 2)


@pytest.mark.parametrize(
    ("declared", "used", "name"),
    [("GB2312", "gbk", "王淺"), ("Shift_JIS", "cp932", "山﨑Ⅸ"), ("EUC-KR", "cp949", "똠")]
    + [(declared, "utf-8", "李世石") for declared in ("GB2312", "GBK", "Shift_JIS", "Big5", "ISO-8859-1")],
)
def test_a_name_may_go_beyond_the_declared_charset(declared, used, name):
    record = parse_sgf(f"(;CA[{declared}]SZ[9]PB[{name}]KM[5.5];B[aa])".encode(used))
    assert (record.info["PB"], record.position.komi) == (name, 5.5)


def test_handicap_without_stones_is_placed():
    assert parse_sgf("(;SZ[19]HA[2];W[aa])").position.setup.black == fixed_handicap(2, 19, 19)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("hello", "not SGF"),
        ("print()", "not SGF"),
        ("(see; below)", "not SGF"),
        ("(;SZ[30])", "30x30"),
        ("(;GM[3])", "other than Go"),
        ("(;KM[lots])", "komi"),
        ("(;B[aa];W[aa])", "move 2, White A19, is illegal"),
        ("(;SZ[9];B[zz])", "off the board"),
        ("(" + ";B[]" * 30_000 + ")", "limit"),
        ("(;B[aa];W[b", "cut short"),
        ("(;" * 400_000, "nested over the limit"),
        ("(;" + "N[]" * 4000 + ")", "node is over the limit"),
        ("(;AB[aa:ss])", "no liberty"),
        ("(" + ";AB[aa:rr];AE[aa:ss]" * 600 + ")", "limit of 1,000 setups"),
        ("(;SZ[9]AB[aa:kk])", "off the board"),
        ("(" + ";" * 900_000 + ")", "limit"),
        ("(;C[" + "x" * MAX_SGF_BYTES + "])", "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(BadRecord, match=cause):
        parse_sgf(text)


PIECES = [
    "(",
    ")",
    ";",
    "B[aa]",
    "W[ab]",
    "B[]",
    "W[t]",
    "AB[aa:cc]",
    "AE[bb]",
    "AW[]",
    "AB[:]",
    "SZ[3]",
    "SZ[2:]",
    "HA[9]",
    "PL[]",
    "KM[nan]",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_any_text_is_a_game_or_a_refusal(pieces):
    try:
        position = parse_sgf("(;" + "".join(pieces) + ")").position
    except BadRecord as refusal:
        assert str(refusal)
    else:
        assert position.move_count <= len(pieces)


def test_files_as_people_save_them():
    folder, refused = reference_data("sgf-wild"), []
    for row in csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        try:
            record = read_sgf(folder / row["file"])
        except BadRecord:
            refused.append(row["file"])
            continue
        position = record.position
        found = {"width": position.width, "height": position.height, "komi": position.komi}
        found["moves"] = record.move_count
        found |= {f"{color.name.lower()}_stones": len(position.stones(color)) for color in Color}
        assert {key: found[key] for key in found if row[key]} == {key: float(row[key]) for key in found if row[key]}, (
            row
        )
    assert not refused


def test_the_files_own_terms_win_and_the_sessions_fill_in():
    assert parse_sgf("(;SZ[9];B[aa])", rules=PRESETS["chinese"]).position.rules.name == "chinese"
    assert parse_sgf("(;SZ[9]HA[0]AB[aa][bb][cc];W[ee])").position.handicap == 0
    assert parse_sgf("(;SZ[9]AB[aa][bb][cc];W[ee])").position.handicap == 3


def test_deep_nesting_and_brackets_in_comments():
    text = "(;C[a (smile :\\])]" + "(;B[](;W[]" * 2000 + "(;AB[cc])(;AB[dd])" + "))" * 2000 + ")"
    assert parse_sgf(text).position.stones(Color.BLACK) == [(2, 2)]

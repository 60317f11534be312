import io
import tarfile
import zipfile

import numpy as np
import pytest

from gobot.engine.evaluator import evaluate
from gobot.engine.sgf import parse_sgf, read_sgf
from gobot.errors import GobotError
from gobot.training.batches import Batches, Source
from gobot.training.dataset import Dataset
from gobot.training.examples import PICK, encode, final_ownership
from gobot.training.importing import import_games, open_games
from tests.engine.test_search import Clueless
from tests.support.file_server import serving
from tests.support.peers import reference_data
from tests.support.processes import one_line_error, run_gobot


def tar_of(texts, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for index, text in enumerate(texts):
            member = tarfile.TarInfo(f"games/{index}.sgf")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def dataset_of(texts, folder, **options):
    (folder / "games.tar.gz").write_bytes(tar_of(texts))
    import_games([folder / "games.tar.gz"], folder / "built", **options)
    return Dataset.open(folder / "built")


def test_reads_folders_zips_and_tars_and_names_what_it_skips(tmp_path, sgf_texts):
    (source := tmp_path / "in" / "deeper").mkdir(parents=True)
    (source / "LOUD.SGF").write_text(sgf_texts[0].replace(";", "\r\n;").lstrip(), encoding="utf-8-sig")
    (source / "broken.sgf").write_text("(;B[aa];W[aa])")
    (source / "notes.txt").write_text("no game")
    (source / "a.tar.bz2").write_bytes(tar_of([*sgf_texts[:3], "(;SZ[9])"], "w:bz2"))
    with zipfile.ZipFile(source / "b.zip", "w") as archive:
        archive.writestr("../x.sgf", sgf_texts[4])
        archive.writestr("__MACOSX/._x.sgf", "junk")
    output = run_gobot("data", "build", tmp_path / "in", "--out", tmp_path / "out").stdout
    assert "Read 5 games" in output
    assert "Skipped 2" in output
    assert "broken.sgf: move 2" in output
    assert "a.tar.bz2:games/3.sgf: it has 0 moves" in output


@pytest.mark.parametrize(
    ("encoding", "declaration", "name"),
    [
        ("shift_jis", "CA[Shift_JIS]", "井上因能"),
        ("gbk", "CA[GBK]", "王淺"),
        ("cp932", "", "本因坊秀策 十"),
        ("utf-16", "", "é"),
    ],
)
def test_a_file_is_the_same_game_as_for_loadsgf(tmp_path, encoding, declaration, name):
    text = f"(;{declaration}PB[{name}]SZ[5]PW[{name}]KM[3];B[aa]C[{name}];W[bb];B[cc])"
    (path := tmp_path / "game.sgf").write_bytes(text.encode(encoding))
    (clean := tmp_path / "clean.sgf").write_text(text.replace(name, "x"))
    assert read_sgf(path).position.turns == read_sgf(clean).position.turns
    import_games([path, clean], tmp_path / "built")
    dataset = Dataset.open(tmp_path / "built")
    assert dataset.sizes() == {(5, 5): 6}
    assert dataset.turns.tolist() == read_sgf(path).position.packed_turns.tolist() * 2


def test_a_damaged_archive_is_an_error_that_keeps_the_old_dataset(tmp_path, sgf_texts):
    dataset_of(sgf_texts[:3], tmp_path)
    (tmp_path / "cut.tar.gz").write_bytes(tar_of(sgf_texts)[:5000])
    assert "cut.tar.gz" in one_line_error(
        run_gobot("data", "build", tmp_path / "cut.tar.gz", "--out", tmp_path / "built")
    )
    assert len(Dataset.open(tmp_path / "built").games) == 3
    with (tmp_path / "built" / "turns.bin").open("r+b") as turns:
        turns.write(b"\xff\xff")
    with pytest.raises(GobotError, match="damaged"):
        Dataset.open(tmp_path / "built")


def test_samples_and_splits_by_game(tmp_path, sgf_texts):
    assert len(dataset_of(sgf_texts, tmp_path, sample=20).games) == 20
    held_out = dataset_of(sgf_texts * 2, tmp_path).games["held_out"]
    assert 0 < held_out.sum() < 40
    assert np.array_equal(held_out[:300], held_out[300:])


def test_a_real_download_from_u_go_net():
    assert 560 <= len(open_games([reference_data("games/KGS-2016_02-19-577-.tar.gz")]).games) <= 577


def test_downloads_the_newest_archives_and_only_once(tmp_path, sgf_texts):
    names = ["KGS-2015-19-30-", "KGS-2019_04-19-10-", "KGS-2016_02-19-20-"]
    files = {f"/dl/{name}.tar.gz": tar_of(sgf_texts[: int(name[-3:-1])]) for name in names}
    with serving(files) as server:
        links = [
            f'<a href="{server.url}/dl/{name}.{kind}">Download</a>' for name in names for kind in ("zip", "tar.gz")
        ]
        files["/"] = f"<table>{''.join(links)}</table>".encode()
        command = ["data", "download", "--index", server.url, "--out", tmp_path]
        assert "30 games, in 2 archives" in run_gobot(*command, "--games", 25).stdout
        assert "60 games, in 3 archives" in run_gobot(*command).stdout
        assert len([path for path, _ in server.requests if path != "/"]) == 3
    assert len(open_games([tmp_path]).games) == 60


class Spy(Clueless):
    def evaluate(self, inputs):
        self.inputs = inputs
        return super().evaluate(inputs)


def test_training_sees_what_play_sees_and_labels_turn_with_the_board(tmp_path):
    text = "(;SZ[5]KM[3]RU[AGA]RE[B+20]AB[bb][dd];W[ca];B[da];W[];B[ba];W[ee];B[cb];W[ae];B[ed];W[];B[de])"
    dataset, game, spy = dataset_of([text], tmp_path), parse_sgf(text).position, Spy()
    for ply in range(game.move_count - 1):
        picks = np.zeros(8, PICK)
        picks["ply"], picks["symmetry"] = ply, range(8)
        examples = encode(dataset.games[[0] * 8], dataset.turns, picks)
        evaluate(spy, [game.undo(game.move_count - ply)] * 8, range(8))
        assert all(map(np.array_equal, examples.inputs, spy.inputs))
        evaluate(spy, [game.undo(game.move_count - ply - 1).with_terms(game.rules)] * 8, range(8))
        last_move = spy.inputs.planes[..., 9].reshape(8, 25)
        assert picks["move"].tolist() == [row.argmax() if row.any() else 25 for row in last_move]
    assert len({planes.tobytes() for planes in examples.inputs.planes}) == 8
    assert np.mean([final_ownership(examples, dataset.turns, seed) for seed in range(20)]) * picks["sign"][0] > 0.5


def test_batches_repeat_by_number_and_outcomes_are_the_movers(tmp_path):
    dataset = dataset_of(["(;SZ[5]KM[7]RE[W+3];B[aa];W[bb];B[cc];W[dd])"], tmp_path)
    batches = Batches({(5, 5): [Source(dataset, 32, 1.0)]}, None, seed=0)
    (inputs, targets), (again, _), (other, _) = (batches.batch(number)["5x5"] for number in (3, 3, 4))
    assert np.array_equal(inputs.planes, again.planes)
    assert not np.array_equal(inputs.planes, other.planes)
    white_to_move = inputs.values[:, 5] > 0
    assert np.array_equal(targets.outcome[:, 0], white_to_move)
    assert np.array_equal(targets.score[:, 0], np.where(white_to_move, 3, -3))


def test_every_game_of_a_collection_is_read_with_its_result(tmp_path):
    results = ["B+3,5", "White+ 2", "b+", "W+Resign", "B+Time", "Void"]
    games = dataset_of(
        ["".join(f"(;SZ[5]RE[{result}]C[(];B[aa](;W[bb])(;W[cc]))\n" for result in results)], tmp_path
    ).games
    assert games["winner"].tolist() == [1, -1, 1, -1, 0, 0]
    assert games["margin"][:2].tolist() == [3.5, -2]
    with pytest.raises(GobotError, match="cannot be mixed"):
        open_games([tmp_path / "built", tmp_path / "games.tar.gz"])

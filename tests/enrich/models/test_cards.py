"""Workers and the cards' processes, with a stand-in for PyTorch."""

import json
import mmap
import os
import pickle
import random
import select
import struct
import subprocess
import sys
import threading
from collections import Counter
from multiprocessing import Pipe
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import numpy as np
import psutil
import pytest

from indexer.cluster.sandbox.beacon import BEACON_BYTES, Beacon
from indexer.common.errors import EnricherError
from indexer.document.tally import Tally
from indexer.enrich.models import devices
from indexer.enrich.models.embedding import open_embedding
from indexer.enrich.models.files import find_model
from indexer.enrich.models.gpu import cards, client, link, process
from indexer.enrich.models.gpu.messages import COUNT_CARDS, STARTED, BatchFailed, Copy, Work
from indexer.enrich.models.graph import Output
from indexer.enrich.models.pooling import Pooling
from indexer.enrich.pipeline import Pipeline, Step, enrich
from indexer.enrich.placement import Placement
from tests.enrich.models import tiny
from tests.pages import page

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="GPUs are used under Linux only")

STAND_IN = Path(__file__).with_name("stand_in")
TAKE_SEAT = (
    "import sys; from indexer.enrich.models.gpu.cards import Seat; "
    "seat = Seat(sys.argv[1]); print(seat.card(3), flush=True); input()"
)


@pytest.fixture
def folder(tmp_path):
    return str(tiny.embedding_model(tmp_path / "model"))


@pytest.fixture
def events(tmp_path, monkeypatch):
    """Of a kind, as the stand-in has noted them."""
    monkeypatch.setenv("CARDS", str(tmp_path))
    monkeypatch.syspath_prepend(STAND_IN)
    os.mkfifo(tmp_path / "gate")

    def noted(kind):
        lines = map(str.split, (tmp_path / "events").read_text().splitlines())
        return [tuple(map(int, values)) for name, *values in lines if name == kind]

    return noted


def run_first_in_the_process(monkeypatch, code):
    code = f"import indexer.enrich.models.gpu.process as process; {code}; from indexer"
    monkeypatch.setattr(link, "_SERVE", link._SERVE.replace("from indexer", code))


def started(folder, placement=None):
    enricher = open_embedding(folder, 0, placement or Placement("gpu"))
    enricher.start(1)
    return enricher


def vectors(outcomes):
    return np.array([each["embedding"] for each in outcomes])


def assert_right(outcomes, folder, documents):
    expected = started(folder, Placement("cpu")).enrich(documents)
    np.testing.assert_allclose(vectors(outcomes), vectors(expected), atol=1e-5)


def through(enricher, pages):
    tally, beacon = Tally(), Beacon(mmap.mmap(-1, BEACON_BYTES), {})
    pipeline = Pipeline((Step(enricher),), batch_documents=2)
    return [each.id for each in enrich(pages, pipeline, tally, beacon, None)], tally


def test_workers_share_cards_only_if_they_see_the_same():
    views = [
        {},
        {"CUDA_VISIBLE_DEVICES": "0,1"},
        {"CUDA_VISIBLE_DEVICES": "1,0"},
        {"ROCR_VISIBLE_DEVICES": "0,1"},
        {"NVIDIA_VISIBLE_DEVICES": "1"},
        {"CUDA_VISIBLE_DEVICES": "0", "SLURM_JOB_ID": "7"},
        {"CUDA_VISIBLE_DEVICES": "0", "SLURM_JOB_ID": "8"},
    ]
    groups = {cards.group_of(run, view) for run in "ab" for view in views}
    assert len(groups) == 2 * len(views)
    assert cards.group_of("a", views[1] | {"DASK_WORKER": "9"}) in groups


@pytest.mark.parametrize("seed", range(3))
def test_workers_that_come_and_go_stay_evenly_spread(seed):
    chance, group = random.Random(seed), uuid4().hex
    count, seats = chance.randint(1, 8), [cards.Seat(group) for _ in range(64)]
    for _ in range(10):
        seats = chance.sample(seats, 60)
        seats += [cards.Seat(group) for _ in range(4)]
        shares = Counter(seat.card(count) for seat in seats)
        assert len(shares) == count
        assert max(shares.values()) - min(shares.values()) <= 1


def test_the_models_of_a_worker_have_one_seat():
    seat = cards.seat_in(group := uuid4().hex)
    assert cards.seat_in(group) is seat


def test_the_successor_of_a_killed_worker_gets_its_card():
    command = [sys.executable, "-c", TAKE_SEAT, uuid4().hex]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    workers = [subprocess.Popen(command, **pipes) for _ in range(4)]
    try:
        taken = [int(each.stdout.readline()) for each in workers]
        assert sorted(taken) == [0, 0, 1, 2]
        workers[taken.index(1)].kill()
        workers[taken.index(1)].wait()
        workers.append(subprocess.Popen(command, **pipes))
        assert int(workers[-1].stdout.readline()) == 1
    finally:
        for each in workers:
            each.kill()
            each.communicate()


@pytest.mark.parametrize(
    ("driver", "build", "visible", "is_tried"),
    [
        ("cuda", "cuda", "1,0", True),
        ("hip", "hip", "0", True),
        ("hip", "cuda", "0", False),
        ("cuda", "cpu", "0", False),
        (None, "cuda", "0", False),
        ("cuda", "cuda", "", False),
        ("cuda", "cuda", "-1", False),
    ],
)
def test_by_default_pytorch_starts_only_for_a_visible_card_that_it_is_built_for(
    tmp_path, monkeypatch, driver, build, visible, is_tried
):
    for package in ("torch", "transformers"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("raise SystemExit")
    (tmp_path / "torch/version.py").write_text(f"cuda = hip = None\n{build} = '1.0'")
    monkeypatch.syspath_prepend(tmp_path)
    drivers = {name: [os.devnull] if name == driver else [] for name in cards._DRIVERS}
    monkeypatch.setattr(cards, "_DRIVERS", drivers)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setattr(devices, "GpuNetwork", lambda *_: True)
    monkeypatch.setattr(devices, "Network", lambda *_: False)
    assert devices.open_network(None, 1, Output.STATES, Placement()) is is_tried


def test_a_run_loads_a_model_once_on_each_card(warcdex, crawl, out, folder, events):
    flags = ["--enrich", "embedding", "--embedding-model", folder, "--workers", 3, "--json"]
    result = warcdex(
        "export", crawl, "--to", out, *flags, "--device", "gpu", env={"PYTHONPATH": STAND_IN}
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["indexed"] == 15
    assert sorted(card for card, _ in events("load")) == [0, 1]
    assert "runs on GPU 1 in half precision" in " ".join(result.stderr.split())


@pytest.mark.processes
def test_pages_are_extracted_while_the_card_works(folder, events, tmp_path):
    def pages():
        yield from (page(1, "W"), page(2, "a"), page(3, "b"))
        # This opens only while the card is within the first batch, which it then lets go on.
        (tmp_path / "gate").write_bytes(b"")
        yield page(4, "c")

    assert through(open_embedding(folder, 0, Placement("gpu")), pages())[0] == list("1234")


def test_work_that_waits_is_joined_and_each_worker_gets_its_own_rows(folder):
    copy = Copy(find_model(folder), Output.STATES, 0, 1, True)

    def work(*lengths, **changes):
        return Work(copy, [np.zeros(n) for n in lengths], [], None, 60)._replace(**changes)

    others = [work(3, alone=True), work(4, pooling=Pooling(("cls",))), work(), COUNT_CARDS]
    waiting = [work(1, 2), *others, work(5), work(2**17), work(6)]
    joined, rest = process.joined([process.Turn(each, None) for each in waiting])
    assert [id(each.question) for each in rest] == list(map(id, [*others, waiting[-1]]))
    runner = SimpleNamespace(run=lambda ids, *_: list(map(len, ids)), width=1, take_notes=list)
    answers = process.answers_to([each.question for each in joined], {copy: runner})
    assert [each.rows for each in answers] == [[1, 2], [5], [2**17]]


@pytest.mark.processes
@pytest.mark.parametrize(
    ("word", "reason"),
    [("X", "process died"), ("Y", "longer than `enrich_timeout`"), ("Z", "process died")],
)
def test_a_page_that_ends_the_process_costs_no_other(folder, events, word, reason):
    enricher = open_embedding(folder, 0, Placement("gpu", seconds=1 if word == "Y" else 300))
    pages = [page(1, word), page(2, "a"), page(3, "b")]
    # Equal pages are asked for once, which spares the restarts that find the one to blame.
    passed, tally = through(enricher, pages if word == "X" else [pages[0], pages[0], *pages[1:]])
    assert passed == ["2", "3"]
    assert {each.id for each in tally.failures} == {"1"}
    assert reason in tally.failures[0].reason


@pytest.mark.processes
def test_a_card_that_fails_on_every_page_stops_the_run(folder, events, monkeypatch):
    monkeypatch.setattr(client, "_MOST_FAILURES_IN_A_ROW", 2)
    with pytest.raises(EnricherError, match="one batch after another") as raised:
        through(open_embedding(folder, 0, Placement("gpu")), [page(1, "X"), page(2, "X a")])
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@pytest.mark.processes
def test_a_full_card_gets_smaller_batches_and_at_last_stops_the_run(
    folder, events, monkeypatch, caplog
):
    caplog.set_level("INFO", "indexer")
    monkeypatch.setenv("CARD_TOKENS", "170")
    enricher, documents = started(folder), [{"body": "ab " * n} for n in range(1, 40)]
    assert_right(enricher.enrich(documents), folder, documents)
    assert "gets smaller batches" in caplog.text
    with pytest.raises(EnricherError, match=r"no memory left .* one text of 180 tokens"):
        through(enricher, [page(1, "ab " * 500)])


@pytest.mark.processes
def test_by_default_a_card_that_does_not_start_is_passed_over(folder, events, monkeypatch, caplog):
    monkeypatch.setenv("CARD_TOKENS", "1")
    monkeypatch.setattr(devices, "platforms_of_machine", lambda: {"cuda"})
    monkeypatch.setattr(devices, "platforms_of_pytorch", lambda: {"cuda"})
    assert not started(folder, Placement()).overlaps
    assert "runs on the CPU. The GPU has no memory left" in caplog.text


@pytest.mark.processes
def test_the_process_outlives_a_worker_and_ends_after_the_last_even_in_mid_batch(
    folder, events, monkeypatch
):
    run_first_in_the_process(monkeypatch, "process.LINGER_SECONDS = 0.2")
    enricher = started(folder)
    ((_, pid),) = events("load")
    assert psutil.Process(pid) not in psutil.Process().children(recursive=True)
    ended = os.pidfd_open(pid)
    network, stalling = enricher._encoder.network, np.array([tiny.VOCABULARY.index("Y")])
    with network._link._connect() as connection:
        connection.send(Work(network._copy, [stalling], [], None, 90))
        assert connection.recv() == STARTED
    del enricher, network
    assert select.select([ended], [], [], 60)[0]
    os.close(ended)


@pytest.mark.processes
def test_a_worker_sends_nothing_to_the_process_of_another_user(folder, monkeypatch):
    placement = Placement("gpu")
    own = cards.group_of(placement.run, os.environ)
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    group = cards.group_of(placement.run, os.environ)
    assert group != own
    with cards.bound(f"{group}-card-0") as listener:
        listener.listen()
        with pytest.raises(EnricherError, match="Another user's process"):
            started(folder, placement)
        with listener.accept()[0] as accepted:
            assert accepted.recv(1) == b""


@pytest.mark.processes
def test_the_process_answers_no_other_user(events, monkeypatch):
    run_first_in_the_process(monkeypatch, "os.geteuid = lambda: os.getuid() + 1")
    monkeypatch.setattr(link, "_MOST_TRIES", 2)
    with pytest.raises(EnricherError, match="took no work in 2 tries"):
        link.Link(uuid4().hex, 0).ask(COUNT_CARDS)


@pytest.mark.parametrize("question", [COUNT_CARDS, Work(None, [], [], None, 60, alone=True)])
def test_a_last_try_is_answered_before_the_next_batch_can_end_the_process(monkeypatch, question):
    sent, has_gone_on = [], threading.Event()

    def send_slowly(message):
        if message == STARTED or not has_gone_on.wait(0.05):
            sent.append(message)

    waiting = [[process.Turn(question, SimpleNamespace(send=send_slowly))]]
    monkeypatch.setattr(process, "answers_to", lambda *_: ["rows"])
    process._work(
        SimpleNamespace(next_turns=lambda: waiting.pop() if waiting else has_gone_on.set())
    )
    assert sent == [STARTED, "rows"]


def test_a_death_in_mid_answer_is_a_death_like_any_other(monkeypatch):
    ours, theirs = Pipe()
    theirs.send(STARTED)
    os.write(theirs.fileno(), struct.pack("!i", 100) + b"half")
    theirs.close()
    connection = SimpleNamespace(send=lambda question: None, recv=ours.recv)
    monkeypatch.setattr(link.Link, "_connect", lambda self: connection)
    with ours, pytest.raises(BatchFailed, match="process died"):
        link.Link("group", 0).ask(COUNT_CARDS)

"""Both ways onto Slurm, against a real one with one node."""

import io
import logging
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import dask
import pytest
from distributed import Client, Security
from distributed.deploy import Cluster

from indexer import RunOptions
from indexer.cluster.client import open_cluster
from tests.archives import exported, only_error, summary_of, write_crawl
from tests.cluster.tls import tls_settings
from tests.conftest import REPOSITORY
from tests.pages import client_for
from tests.proxy import DROP, proxy

SLURM = ("--slurm", "--slurm-interface", "lo", "--slurm-cores", "1")
AWKWARD = 'it\'s 100%j $(touch x); `a` "b" #é'
PASSWORD = "pass-7f3a91c2"
ACCOUNT = {"WARCDEX_ES_USER": "loader", "WARCDEX_ES_PASSWORD": PASSWORD}
FILES, PAGES = 6, 5
ALL_PAGES = sorted(f"doc-{number}" for number in range(FILES * PAGES))


@pytest.fixture(scope="module")
def slurm_folder():
    if not shutil.which("sbatch"):
        pytest.skip("Slurm is not installed")
    command = [sys.executable, REPOSITORY / "scripts" / "one_node_slurm.py"]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as one,
        pytest.MonkeyPatch.context() as patch,
    ):
        settings = one.stdout.readline().strip()
        assert settings, "Slurm did not start"
        patch.setenv("SLURM_CONF", settings)
        yield Path(settings).parent


@pytest.fixture(autouse=True)
def jobs(slurm_folder):
    """Gives a field of each of this test's jobs by id, and checks that none is left at the end."""

    def ask(field, states):
        lines = slurm("squeue", "-h", "--array", f"--states={states}", f"--format=%i {field}")
        return dict(line.split(" ", 1) for line in lines.splitlines())

    earlier = ask("%T", "all")
    yield lambda field="%T", states="all": {
        job: value for job, value in ask(field, states).items() if job not in earlier
    }
    try:
        until(queue_is_empty, 40)
    finally:
        slurm("scancel", f"--user={os.getuid()}")


@pytest.fixture
def crawl(tmp_path):
    return write_crawl(tmp_path / "crawl", FILES, PAGES)


@pytest.fixture
def export(warcdex, crawl, tmp_path):
    return lambda *flags, **more: warcdex("export", crawl, "--to", tmp_path / "o", *flags, **more)


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def queue_is_empty():
    return not slurm("squeue", "--noheader")


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, slurm("squeue")
        time.sleep(0.2)
    return result


@contextmanager
def started(*arguments, env=None):
    command = [sys.executable, "-m", "indexer", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | (env or {}), process_group=0, **pipes) as run:
        try:
            yield run
        finally:
            run.kill()


def result_of(run):
    output = run.communicate(timeout=180)
    return subprocess.CompletedProcess(run.args, run.returncode, *output)


def launch(*arguments, env=None):
    command = [sys.executable, REPOSITORY / "scripts" / "slurm_index.py", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True)


class Gate:
    """Holds back the second bulk request, so that a job is surely in mid-run, and then drops it."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()
        self.bulks = []

    def __call__(self, request):
        if "_bulk" not in request.path:
            return None
        self.bulks.append(request)
        if len(self.bulks) != 2:
            return None
        self.reached.set()
        self.opened.wait(120)
        return DROP


def pages_in(es_url, index):
    hits = client_for(es_url).search(index=index, size=1000)["hits"]["hits"]
    return sorted(hit["_source"]["warc_trec_id"] for hit in hits)


def stored_in(*folders):
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return b"".join(path.read_bytes() for path in files)


def test_jobs_get_what_was_asked_for_and_awkward_text_stays_text(warcdex, crawl, tmp_path, jobs):
    out = tmp_path / AWKWARD
    flags = ["--slurm-jobs", 2, "--slurm-cores", 2, "--slurm-memory", "3GB", "--slurm-queue"]
    flags += ["main", "--slurm-walltime", "1-00:00:00", "--slurm-option", f"--comment={AWKWARD}"]
    result = warcdex("export", crawl, "--to", out, *SLURM, *flags, "--json")
    assert summary_of(result)["indexed"] == FILES * PAGES
    assert sorted(each["warc_trec_id"] for each in exported(out)) == ALL_PAGES
    assert list(jobs("%P %c %m %l %k").values()) == [f"main 2 3G 1-00:00:00 {AWKWARD}"] * 2
    logs = "".join(log.read_text() for log in out.glob(".warcdex/run/slurm/worker-*.log"))
    assert "Registered to:" in logs and "tls://127.0.0.1" in logs and "tcp://" not in logs
    assert not list(out.rglob("*.pem"))


@pytest.mark.parametrize("end", ["wall time", "kill"])
def test_a_job_that_ends_in_mid_run_is_replaced(
    crawl, tmp_path, es_url, index_name, jobs, slurm_folder, end
):
    gate, run_dir = Gate(), tmp_path / "run"
    secrets = ACCOUNT | dict.fromkeys(("AWS_SECRET_ACCESS_KEY", "WARCDEX_SOLR_PASSWORD"), PASSWORD)
    with proxy(es_url, gate) as url:
        flags = ["--es", url, "--index", index_name, "--run-dir", run_dir, "--json"]
        with started("index", crawl, *flags, *SLURM, env=secrets) as run:
            assert gate.reached.wait(120)
            (first,) = jobs()
            stored = stored_in(slurm_folder / "state", slurm_folder / "spool", run_dir)
            assert b"FTLANG_CACHE=" in stored and b"dask_worker" in stored
            assert PASSWORD.encode() not in stored
            assert {key.stat().st_mode & 0o777 for key in run_dir.rglob("*.pem")} == {0o600}
            if end == "kill":
                slurm("scancel", "--signal=KILL", "--full", first)
            else:
                slurm("scontrol", "update", f"JobId={first}", "EndTime=now+2")
            until(lambda: len(jobs()) == 2)
            gate.opened.set()
            summary = summary_of(result_of(run))
    assert (jobs()[first] == "TIMEOUT") == (end == "wall time")
    assert (summary["indexed"], summary["failed"]) == (FILES * PAGES, 0)
    assert pages_in(es_url, index_name) == ALL_PAGES
    assert all(bulk.authorization for bulk in gate.bulks)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_job_and_no_key_outlives_the_driver(crawl, tmp_path, es_url, index_name, jobs, stop):
    gate = Gate()
    with proxy(es_url, gate) as url:
        flags = ["--es", url, "--index", index_name, "--run-dir", tmp_path / "run"]
        # The node has the memory for one such job, so the others wait.
        with started("index", crawl, *flags, *SLURM, "--slurm-jobs=3", "--slurm-memory=20G") as run:
            assert gate.reached.wait(120)
            assert sorted(jobs().values()) == ["PENDING", "PENDING", "RUNNING"]
            os.killpg(run.pid, stop)
            result = result_of(run)
            until(queue_is_empty, 30)
            gate.opened.set()
    if stop != signal.SIGKILL:
        assert "same command again" in only_error(result, 1)
    assert list(jobs("%N").values()).count("") == 2
    until(lambda: not list(tmp_path.rglob("*.pem")), 5)


def test_workers_get_s3_keys_and_a_client_with_another_key_gets_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", PASSWORD)
    options = RunOptions(slurm=True, slurm_interface="lo", slurm_cores=2, slurm_memory="2G")
    with open_cluster(options, 2, tmp_path) as cluster:
        client = cluster.client
        client.wait_for_workers(2, timeout=120)
        assert list(client.nthreads().values()) == [1, 1]
        assert client.submit(os.getenv, "AWS_SECRET_ACCESS_KEY").result() == PASSWORD
        pause = client.submit(lambda: dask.config.get("distributed.worker.memory.pause"))
        assert pause.result() is False
        with pytest.raises(OSError):
            Client(client.scheduler.address, security=Security.temporary(), timeout=2)


@pytest.mark.parametrize("way", [{"slurm": True, "slurm_interface": "lo"}, {"workers": 1}])
def test_dask_stays_silent_about_connections_that_close_late(tmp_path, monkeypatch, way):
    """A real one is late by a millisecond, and too seldom to wait for."""
    dask_log, heard, close = logging.getLogger("distributed"), io.StringIO(), Cluster._close

    async def close_with_a_late_connection(cluster):
        dask_log.error("Batched Comm Closed")
        await close(cluster)

    monkeypatch.setattr(dask_log, "handlers", [logging.StreamHandler(heard)])
    monkeypatch.setattr(Cluster, "_close", close_with_a_late_connection)
    with open_cluster(RunOptions(**way), 1, tmp_path):
        pass
    dask_log.error("The program's own cluster")
    assert heard.getvalue() == "The program's own cluster\n"


def test_the_users_own_tls_files_are_used(export, tmp_path, jobs):
    settings = tls_settings(tmp_path / "keys")
    assert summary_of(export(*SLURM, "--json", env=settings))["indexed"] == FILES * PAGES
    (job,) = jobs()
    assert "s key.pem" in slurm("scontrol", "write", "batch_script", job, "-")


def test_jobs_that_never_connect_are_not_replaced_for_ever(export, jobs):
    result = export(*SLURM, env={"DASK_JOBQUEUE__SLURM__PYTHON": "/absent/python"})
    log = only_error(result, 2).partition("see ")[2].partition(", and")[0]
    assert "/absent/python" in Path(log).read_text()
    assert list(jobs().values()) == ["FAILED"] * 3


@pytest.mark.parametrize(
    ("flags", "status", "named"),
    [
        (["--slurm-queue", "absent"], 2, "invalid partition specified: absent"),
        (["--slurm-memory", "1T"], 2, "Memory specification can not be satisfied"),
        (["--slurm-queue", "short", "--slurm-walltime", "90"], 2, "for the reason Partition"),
        (["--slurm-interface", "absent0"], 2, "'absent0' is not a valid network interface"),
        (["--slurm-option=--hold", "--worker-timeout", "2s"], 1, "run/slurm"),
    ],
)
def test_jobs_that_cannot_start_end_the_run_with_the_cause(export, flags, status, named):
    assert named in only_error(export(*SLURM, *flags), status)


def test_the_chain_stops_cleanly_at_its_wall_time_and_resumes(
    tmp_path, es_url, index_name, jobs, slurm_folder
):
    gate, run_dir = Gate(), tmp_path / f"run {AWKWARD}"
    crawl = write_crawl(tmp_path / AWKWARD, FILES, PAGES)
    (tmp_path / "spam").write_text("70 doc-3\n")
    with proxy(es_url, gate) as url:
        arguments = [crawl, "--es", url, "--index", index_name, "--run-dir", run_dir]
        arguments += ["--spamranks", tmp_path / "spam", "--batches", 2, "--slurm-jobs", 1]
        arguments += ["--slurm-cores", 1, "--slurm-walltime", "1h", "--replicas", 0, "--json"]
        result = launch(*arguments, env=ACCOUNT)
        assert result.returncode == 0, result.stderr
        assert gate.reached.wait(120)
        assert "still in the queue" in only_error(launch(*arguments), 2)
        (batch,) = jobs(states="RUNNING")
        assert PASSWORD not in slurm("scontrol", "write", "batch_script", batch, "-")
        slurm("scontrol", "update", f"JobId={batch}", "TimeLimit=1")
        until(queue_is_empty)
        gate.opened.set()
        assert sorted(jobs().values()) == ["CANCELLED", "COMPLETED", "COMPLETED", "FAILED"]
        (log,) = run_dir.glob("slurm/batch-*-1.log")
        assert "same command again" in log.read_text() and "Traceback" not in log.read_text()

        first_chain = jobs()
        assert launch(*arguments, env=ACCOUNT).returncode == 0
        until(queue_is_empty)
    assert [state for job, state in jobs().items() if job not in first_chain] == ["COMPLETED"] * 4
    assert pages_in(es_url, index_name) == ALL_PAGES
    # One request for each file, and the one that was dropped.
    assert len(gate.bulks) == FILES + 1 and all(bulk.authorization for bulk in gate.bulks)
    assert b'"spam_rank":70' in b"".join(bulk.body for bulk in gate.bulks)
    assert PASSWORD.encode() not in stored_in(run_dir)


def test_a_failed_first_step_leaves_nothing_waiting(tmp_path, es_url, jobs):
    result = launch("-f", tmp_path / "absent", f"-Des.nodes={es_url}", "-batches", 2, "--workers=1")
    assert result.returncode == 0, result.stderr
    until(queue_is_empty)
    assert set(jobs().values()) == {"FAILED", "CANCELLED"}
    assert list(jobs().values()).count("FAILED") == 1


def test_a_refused_array_takes_the_first_step_with_it(crawl, es_url, jobs):
    result = launch(crawl, "--es", es_url, "--batches", 5000, "--slurm-option=--hold")
    assert "Invalid job array" in only_error(result, 2)
    assert list(jobs().values()) == ["CANCELLED"]


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--es", f"http://loader:{PASSWORD}@127.0.0.1:1"], "WARCDEX_ES_PASSWORD"),
        (["--es", f"loader:{PASSWORD}@127.0.0.1:1"], "WARCDEX_ES_PASSWORD"),
        ([f"--es-password={PASSWORD}"], "WARCDEX_ES_PASSWORD"),
        (["--es-api-key", PASSWORD], "WARCDEX_ES_API_KEY"),
        ([f"-Des.net.http.auth.pass={PASSWORD}"], "WARCDEX_ES_PASSWORD"),
        ([f"http://127.0.0.1:1/a.warc?X-Amz-Signature={PASSWORD}"], "secret in an input"),
        ([f"http://127.0.0.1:1/a.warc?key={PASSWORD}"], "secret in an input"),
        ([], "Name a server with --es"),
        (["--batch-num", 1], "leave out --batch-num"),
        (["--batches", "many"], "--batches"),
        (["--bathces", 2], "no flag --bathces"),
    ],
)
def test_the_chain_refuses_secrets_and_slips_before_it_submits(crawl, jobs, flags, named):
    result = launch(crawl, *flags)
    assert named in only_error(result, 2)
    assert PASSWORD not in result.stderr
    assert not jobs()

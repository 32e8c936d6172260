"""A Dask scheduler in this process, with workers in Slurm jobs that are replaced as they end."""

import logging
import math
import os
import secrets
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import dask
from distributed import Client, Scheduler, SchedulerPlugin, Security, SpecCluster, WorkerPlugin
from distributed.utils import get_ip_interface

from indexer.cluster.options import ClusterOptions
from indexer.cluster.slurm import sbatch
from indexer.cluster.tls import configured_tls, serves_tls
from indexer.common.errors import SetupError
from indexer.common.extras import require_extra

logger = logging.getLogger(__name__)

_SECRETS = (
    *("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    *("CONSUL_HTTP_TOKEN", "HF_TOKEN", "WARCDEX_SOLR_PASSWORD"),
)
# Dask's own processes take this much of a job's memory, beside the tasks.
_OVERHEAD_MB_A_CORE = 128
_FAILURES_IN_A_ROW = 3
_ROLES = ("client", "scheduler", "worker")
_PAUSE_SECONDS = (1.0, 30.0)
_NEVER_STARTS = ("PartitionTimeLimit", "PartitionConfig", "PerJob", "InvalidAccount", "InvalidQOS")
# The end of input comes when the driver closes it, and also when the driver is killed.
_CLEAN_UP = 'read -r _; keys=$1; shift; "$@"; status=$?; rm -rf -- "$keys"; exit $status'


def check_setup(options: ClusterOptions) -> None:
    sbatch.resources_of(options)
    require_extra("slurm", "`slurm`")
    _import_jobqueue()
    sbatch.require_slurm()


def _import_jobqueue() -> None:
    """Importing dask-jobqueue makes Ctrl-C exit with status 0, which is undone here."""
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not (in_main_thread or "dask_jobqueue" in sys.modules):
        raise SetupError("To use Slurm from a thread, import dask_jobqueue in the main one first.")
    try:
        import dask_jobqueue  # noqa: F401
    finally:
        if in_main_thread and on_ctrl_c is not None:
            signal.signal(signal.SIGINT, on_ctrl_c)


@contextmanager
def open_slurm(
    options: ClusterOptions, tasks: int, logs: Path, worker_settings: Mapping[str, object]
) -> Iterator[tuple[Client, Callable[[], None]]]:
    """The client, and a check that raises SetupError once no worker can be expected."""
    resources = sbatch.resources_of(options)
    name = f"warcdex-{secrets.token_hex(6)}"
    arguments = [
        *resources.arguments(),
        *sbatch.log_arguments(logs, "worker-%j.log"),
        f"--job-name={name}",
        "--no-requeue",
    ]
    security = configured_tls(*_ROLES) if serves_tls() else Security.temporary()
    arrivals = _Arrivals()
    with dask.config.set(dict(worker_settings)), ExitStack() as stack:
        cluster = stack.enter_context(_scheduler(options.slurm_interface, security, arrivals))
        keys, lifeline = stack.enter_context(_cleaned_up(name, logs))
        client = stack.enter_context(Client(cluster, set_as_default=False))
        client.register_plugin(_Secrets())
        address = cluster.scheduler.contact_address or cluster.scheduler_address
        script = _job_script(address, resources, _key_arguments(security, keys), worker_settings)
        environment = {key: value for key, value in os.environ.items() if not _is_withheld(key)}
        # While sbatch holds the lifeline, the clean-up waits for the job that it may yet create.
        submit = partial(sbatch.submit, script, arguments, environment, [lifeline])
        wanted = min(options.slurm_jobs, math.ceil(tasks / resources.cores))
        jobs = _Jobs(name, wanted, submit, arrivals, logs)
        stack.enter_context(jobs.kept_up())
        logger.info("Waiting for Slurm jobs named %s. Their logs are in %s.", name, logs)
        yield client, jobs.check


def _is_withheld(name: str) -> bool:
    # Dask's key may be given in place of a path, and a job is told the path of its own.
    is_tls_key = name.startswith("DASK_") and name.upper().endswith("__KEY")
    return is_tls_key or name.startswith("WARCDEX_ES_") or name in _SECRETS


class _Secrets(WorkerPlugin):
    """Takes secret variables to the workers over TLS, because Slurm stores a job's environment."""

    def __init__(self) -> None:
        self._variables = {name: os.environ[name] for name in _SECRETS if name in os.environ}

    def setup(self, worker: object) -> None:
        os.environ.update(self._variables)


class _Arrivals(SchedulerPlugin):
    """Knows the job of each worker, from the worker's name."""

    def __init__(self) -> None:
        self.present: dict[str, str] = {}
        self.ever: set[str] = set()

    def add_worker(self, scheduler: Scheduler, worker: str) -> None:
        job = str(scheduler.workers[worker].name).removeprefix("job-").partition("-")[0]
        self.present[worker] = job
        self.ever.add(job)

    def remove_worker(self, scheduler: Scheduler, worker: str, **_: Any) -> None:
        self.present.pop(worker, None)


class _Jobs:
    """Keeps up a number of jobs. dask-jobqueue would not notice that one has ended."""

    def __init__(
        self, name: str, wanted: int, submit: Callable[[], str], arrivals: _Arrivals, logs: Path
    ) -> None:
        self._name, self._wanted, self._submit = name, wanted, submit
        self._arrivals, self._logs = arrivals, logs
        self._live: set[str] = set()
        self._failures = 0
        self._last_failure = ""
        self._hopeless: str | None = None
        self._stop = threading.Event()

    def check(self) -> None:
        if self._hopeless:
            raise SetupError(self._hopeless)

    @contextmanager
    def kept_up(self) -> Iterator[None]:
        self._live.add(self._submit())  # Here a refusal means a wrong flag, and ends the run.
        thread = threading.Thread(target=self._keep_up, name="slurm-jobs", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stop.set()
            thread.join()

    def _keep_up(self) -> None:
        shortest, longest = _PAUSE_SECONDS
        pause, due, before = shortest, 0.0, set[str]()
        while not self._stop.wait(0.2):
            working = set(self._arrivals.present.copy().values())
            if working != before:
                pause, due, before = shortest, min(due, time.monotonic() + shortest), working
            # Slurm's controller is shared, so it is asked only while workers are missing.
            if len(working & self._live) < self._wanted and time.monotonic() >= due:
                self._replace_ended()
                due, pause = time.monotonic() + pause, min(pause * 1.3, longest)

    def _replace_ended(self) -> None:
        try:
            reasons = sbatch.queued(self._name)
        except SetupError:
            return  # Jobs outlive an outage of the controller.
        for job in sorted(self._live - reasons.keys()):
            self._note_end(job)
        while len(self._live) < self._wanted and not (self._given_up() or self._stop.is_set()):
            try:
                self._live.add(self._submit())
            except SetupError as error:
                self._note_failure(str(error))
                break
        stuck = [why for why in reasons.values() if any(part in why for part in _NEVER_STARTS)]
        if stuck and len(stuck) == len(self._live):
            self._hopeless = (
                f"Slurm will never start the jobs, for the reason {stuck[0]}. Check "
                "`slurm_walltime`, `slurm_cores` and `slurm_memory` against the queue's limits."
            )
        elif self._given_up() and not self._live:
            self._hopeless = f"Slurm jobs keep failing. {self._last_failure}"
        else:
            self._hopeless = None

    def _note_end(self, job: str) -> None:
        self._live.remove(job)
        if job in self._arrivals.ever:
            self._failures = 0
            logger.info("Slurm job %s has ended, and is replaced.", job)
        else:
            self._note_failure(
                f"Job {job} ended before a worker connected; see {self._logs}/worker-{job}.log, "
                "and try `slurm_interface` if it could not reach the scheduler."
            )

    def _note_failure(self, message: str) -> None:
        if not self._failures:
            logger.warning("%s", message)
        self._failures += 1
        self._last_failure = message

    def _given_up(self) -> bool:
        """Until a job that did connect ends, which shows that they can."""
        return self._failures >= self._wanted - 1 + _FAILURES_IN_A_ROW


def _scheduler(interface: str | None, security: Security, arrivals: _Arrivals) -> SpecCluster:
    own = dask.config.get("jobqueue.slurm.scheduler-options", None) or {}
    settings: dict[str, Any] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    settings |= {"port": 0, **own}
    usual = settings.pop("interface", None) or dask.config.get("jobqueue.slurm.interface", None)
    if interface or "host" not in settings:
        settings["host"] = _address_of(interface or usual)
    settings |= {"protocol": "tls", "security": security, "plugins": [arrivals]}
    try:
        return SpecCluster(scheduler={"cls": Scheduler, "options": settings}, security=security)
    except RuntimeError as error:
        raise SetupError(
            f"Cannot listen on {settings['host']}: {error.__cause__ or error}. "
            "Name a network that the compute nodes share with `slurm_interface`."
        ) from error


def _address_of(interface: str | None) -> str:
    """Without an interface, the address of this machine's name. Dask would listen on all."""
    try:
        address = get_ip_interface(interface) if interface else _own_address()
    except (ValueError, OSError) as error:
        raise SetupError(
            f"Found no address for jobs to reach this machine by: {error}. "
            "Name a network that the compute nodes share with `slurm_interface`."
        ) from error
    return str(address)


def _own_address() -> str:
    address = socket.gethostbyname(socket.gethostname())
    if address.startswith("127."):
        logger.warning(
            "This machine's name stands for %s, which jobs on other machines cannot reach. "
            "Name the cluster's network with `slurm_interface`.",
            address,
        )
    return address


@contextmanager
def _cleaned_up(name: str, folder: Path) -> Iterator[tuple[Path, int]]:
    """A private folder, and a descriptor whose closing removes it and cancels the named jobs."""
    keys = tempfile.mkdtemp(prefix=".keys-", dir=folder)
    cancel = sbatch.cancel_command(name)
    with subprocess.Popen(
        ["/bin/sh", "-c", _CLEAN_UP, "warcdex-clean-up", keys, *cancel],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=sbatch.without_filters(os.environ),
        start_new_session=True,
    ) as cleaner:
        assert cleaner.stdin
        try:
            yield Path(keys), cleaner.stdin.fileno()
        finally:
            cleaner.stdin.close()
            if cleaner.wait():
                logger.warning("Could not cancel the Slurm jobs. Run `%s`.", shlex.join(cancel))


def _key_arguments(security: Security, folder: Path) -> list[str]:
    settings = security.get_tls_config_for_role("worker")
    arguments = []
    for kind in ("ca_file", "cert", "key"):
        if not (value := settings[kind]):
            continue
        path = Path(value).absolute()
        if "\n" in value:  # By this Dask tells PEM from a path.
            path = folder / f"{kind}.pem"
            path.touch(0o600)
            path.write_text(value)
        arguments.append(f"--tls-{kind.replace('_', '-')}={path}")
    return arguments


def _job_script(
    address: str, resources: sbatch.Resources, keys: list[str], settings: Mapping[str, object]
) -> str:
    """dask-jobqueue quotes nothing, so the user's text goes to sbatch as arguments instead."""
    from dask_jobqueue.slurm import SLURMJob

    def configured(key: str) -> list[str]:
        return list(dask.config.get(f"jobqueue.slurm.{key}", None) or ())

    python = dask.config.get("jobqueue.slurm.python", None) or shlex.quote(sys.executable)
    extra = [*keys, "--protocol=tls", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    job = SLURMJob(
        address,
        name='"job-$SLURM_JOB_ID"',
        cores=resources.cores,
        processes=resources.cores,
        memory=f"{resources.megabytes - resources.cores * _OVERHEAD_MB_A_CORE}MiB",
        python=python,
        worker_extra_args=[*configured("worker-extra-args"), *map(shlex.quote, extra)],
        job_script_prologue=[
            *configured("job-script-prologue"),
            f"export DASK_INTERNAL_INHERIT_CONFIG={shlex.quote(dask.config.serialize(settings))}",
        ],
        # Without `slurm_walltime` the queue's own limit holds, not dask-jobqueue's half hour.
        job_directives_skip=["#SBATCH -t ", "#SBATCH --mem=", "#SBATCH -J "],
    )
    return str(job.job_script())

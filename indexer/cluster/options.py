"""Where tasks run, and how long they may take."""

from dataclasses import dataclass

from indexer.common.settings import Texts, setting


@dataclass(frozen=True, kw_only=True)
class SlurmOptions:
    SECTION = "Slurm"

    slurm: bool = setting(False, "", "Start workers as Slurm jobs.")
    slurm_queue: str | None = setting(None, "NAME", "The jobs' partition.")
    slurm_jobs: int = setting(1, "N", "How many jobs run at once.", least=1)
    slurm_cores: int = setting(4, "N", "Cores a job.", least=1)
    slurm_memory: str | None = setting(
        None, "SIZE", "Memory a job, as in 16G.", usual="2 GB a core"
    )
    slurm_walltime: str | None = setting(None, "TIME", "A job's time limit, as in 04:00:00.")
    slurm_option: Texts = setting((), "OPTION", "For sbatch, as in --account=lab.")
    slurm_interface: str | None = setting(
        None, "NAME", "The network that jobs reach the scheduler by."
    )


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(SlurmOptions):
    """Times are in seconds."""

    SECTION = "Workers"

    workers: int | None = setting(None, "N", "Local worker processes.", least=1, usual="one a core")
    scheduler: str | None = setting(None, "ADDRESS", "Run on this Dask scheduler's workers.")
    worker_timeout: float | None = setting(
        None, "TIME", "Give up after this long without any worker.", usual="10m, or 24h with Slurm"
    )
    record_timeout: float = setting(
        60, "TIME", "Fail a record that takes longer.", usual="60s", positive=True
    )

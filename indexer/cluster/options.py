"""Where tasks run, and how long they may take."""

from dataclasses import dataclass

from indexer.common.errors import SetupError
from indexer.common.settings import Texts, given_settings, setting


@dataclass(frozen=True, kw_only=True)
class SlurmOptions:
    SECTION = "Slurm"

    slurm: bool = setting(False, "", "Start workers as Slurm jobs.")
    slurm_queue: str | None = setting(None, "NAME", "Their partition.")
    slurm_jobs: int = setting(1, "N", "How many run at once.", least=1)
    slurm_cores: int = setting(4, "N", "Cores a job.", least=1)
    slurm_memory: str | None = setting(None, "SIZE", "Memory a job, as in 16G.")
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
        None, "TIME", "Give up after this long without any worker, as in 30m."
    )
    record_timeout: float = setting(60, "TIME", "Fail a record that takes longer.", usual="60s")


def refuse_conflicts(options: ClusterOptions) -> None:
    if options.record_timeout <= 0:
        raise SetupError("A `record_timeout` of 0 would fail every record. Give one such as 60s.")
    if options.workers and options.scheduler and not options.slurm:
        raise SetupError("`workers` sizes a local cluster, so leave it out with `scheduler`.")
    ways = [f"`{name}`" for name in ("slurm", "scheduler", "workers") if getattr(options, name)]
    if options.slurm and len(ways) > 1:
        raise SetupError(
            f"`slurm` starts workers of its own, so leave out {ways[1]}. "
            "`slurm_jobs` and `slurm_cores` say how many."
        )
    if not options.slurm and (given := given_settings(options, SlurmOptions)):
        raise SetupError(
            f"`{given[0].name}` has no effect without `slurm`. Add that, or leave it out."
        )

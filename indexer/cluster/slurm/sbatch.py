"""Slurm's commands, and what the settings ask of them."""

import math
import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from indexer.cluster.options import ClusterOptions
from indexer.common.errors import SetupError
from indexer.common.settings import names_in

_USUAL_MB_A_CORE = 2048
_LEAST_MB_A_CORE = 512
_SET_BY = {
    "--partition": "`slurm_queue`",
    "-p": "`slurm_queue`",
    "--cpus-per-task": "`slurm_cores`",
    "-c": "`slurm_cores`",
    "--mem": "`slurm_memory`",
    "--mem-per-cpu": "`slurm_memory`",
    "--time": "`slurm_walltime`",
    "-t": "`slurm_walltime`",
}
# With any of these, a job could not be found again, or would not run what it is given.
_RESERVED = re.compile(
    r"--(job-name|output|error|array|clusters?|nodes|ntasks|wait|wrap|test-only|quiet)|-[JoeaMNnWQ]"
)


@dataclass(frozen=True)
class Resources:
    """What one job asks for."""

    cores: int
    megabytes: int
    minutes: int | None
    queue: str | None
    further: tuple[str, ...]

    def arguments(self) -> list[str]:
        return [
            *self.further,
            "--nodes=1",
            "--ntasks=1",
            f"--cpus-per-task={self.cores}",
            f"--mem={self.megabytes}M",
            *([f"--time={self.minutes}"] if self.minutes else []),
            *([f"--partition={self.queue}"] if self.queue else []),
        ]


def resources_of(options: ClusterOptions) -> Resources:
    cores, memory, walltime = options.slurm_cores, options.slurm_memory, options.slurm_walltime
    megabytes = cores * _USUAL_MB_A_CORE if memory is None else megabytes_in(memory)
    if megabytes < cores * _LEAST_MB_A_CORE:
        raise SetupError(
            f"`slurm_memory` {memory} is {megabytes} MB for a whole job, and each of its {cores} "
            f"cores needs {_LEAST_MB_A_CORE} MB at least. Give more, as in {2 * cores}G."
        )
    further = tuple(map(_as_one_argument, names_in(options.slurm_option)))
    minutes = None if walltime is None else minutes_in(walltime)
    return Resources(cores, megabytes, minutes, options.slurm_queue, further)


def megabytes_in(text: str) -> int:
    """As in Slurm, units are powers of 1024, and a bare number is megabytes."""
    found = re.fullmatch(r"\s*(\d{1,12}(?:\.\d+)?)\s*(?:([kmgt])(?:i?b)?)?\s*", text.lower())
    if not found:
        raise SetupError(f"`slurm_memory` {text!r} is not a size such as 16G, or 16000 for MB.")
    return math.ceil(float(found[1]) * 1024.0 ** ("kmgt".index(found[2] or "m") - 1))


def minutes_in(text: str) -> int:
    """Slurm's six forms, and a number with a unit as the other settings take it."""
    seconds = 0.0
    typed = text.strip().lower()
    if found := re.fullmatch(r"(\d{1,6}(?:\.\d+)?)\s*([smhd])", typed):
        seconds = float(found[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86_400}[found[2]]
    elif found := re.fullmatch(r"(?:(\d{1,4})-)?(\d{1,6}(?::\d{1,6}){0,2})", typed):
        parts = [int(part) for part in found[2].split(":")]
        units = (3600, 60, 1) if found[1] or len(parts) == 3 else (60, 1)
        seconds = sum(part * unit for part, unit in zip(parts, units, strict=False))
        seconds += int(found[1] or 0) * 86_400
    if not seconds:
        raise SetupError(
            f"`slurm_walltime` {text!r} is not a time such as 04:00:00, 1-00:00:00, 4h, "
            "or 90 for minutes."
        )
    return math.ceil(seconds / 60)


def _as_one_argument(option: str) -> str:
    found = re.fullmatch(r"\s*(--[\w-]+|-[A-Za-z])(?:=|\s*)(.*)", option, re.DOTALL)
    if not found:
        raise SetupError(
            f"`slurm_option` {option!r} is no option of sbatch. "
            "Give one at a time, as in --account=lab."
        )
    name, value = found.groups()
    if name in _SET_BY:
        raise SetupError(f"Use {_SET_BY[name]} in place of `slurm_option` {name}.")
    if _RESERVED.fullmatch(name):
        raise SetupError(f"warcdex cannot keep track of jobs with {name}. Leave that option out.")
    return f"{name}={value}" if value and name.startswith("--") else name + value


def require_slurm() -> None:
    for program in ("sbatch", "squeue", "scancel"):
        if not shutil.which(program):
            raise SetupError(
                f"Slurm's {program} is not on the PATH. Run this on a machine that can submit "
                "jobs, such as the cluster's login node."
            )


def log_arguments(folder: Path, pattern: str) -> list[str]:
    """Creates the folder, without which Slurm would fail the job and tell nobody why."""
    if "\\" in str(folder):
        raise SetupError(f"Slurm cannot log to {folder}. Give a `run_dir` without a backslash.")
    folder.mkdir(parents=True, exist_ok=True)
    path = f"{str(folder).replace('%', '%%')}/{pattern}"
    return [f"--output={path}", f"--error={path}"]


def submit(
    script: str,
    arguments: Sequence[str],
    environment: Mapping[str, str] | None = None,
    pass_fds: Sequence[int] = (),
) -> str:
    """Returns the job's id."""
    answer = _call(["sbatch", "--parsable", *arguments], script, environment, pass_fds)
    # A site's wrapper may print lines of its own first.
    ids: list[str] = re.findall(r"^(\d+)(?:;.*)?$", answer, re.MULTILINE)
    if not ids:
        raise SetupError(f"sbatch named no job, but said {answer!r}. Check each `slurm_option`.")
    return ids[-1]


def queued(name: str) -> dict[str, str]:
    """The user's unfinished jobs of that name, each with the reason for which it waits."""
    answer = _call(["squeue", "--noheader", "--all", "--format=%i %r", *_own_jobs(name)])
    return dict(line.split(" ", 1) for line in answer.splitlines())


def cancel_command(name: str) -> list[str]:
    return ["scancel", *_own_jobs(name)]


def without_filters(environment: Mapping[str, str]) -> dict[str, str]:
    """A user's defaults for squeue and scancel would hide jobs, or ask questions."""
    filters = ("SQUEUE_", "SCANCEL_")
    return {name: value for name, value in environment.items() if not name.startswith(filters)}


def _own_jobs(name: str) -> list[str]:
    return [f"--user={os.getuid()}", f"--name={name}"]


def _call(
    command: list[str],
    script: str = "",
    environment: Mapping[str, str] | None = None,
    pass_fds: Sequence[int] = (),
) -> str:
    result = subprocess.run(
        command,
        input=os.fsencode(script),
        capture_output=True,
        env=without_filters(os.environ if environment is None else environment),
        pass_fds=pass_fds,
        start_new_session=True,  # Out of the reach of Ctrl-C.
    )
    if result.returncode:
        lines = os.fsdecode(result.stderr).strip().splitlines()
        said = "; ".join(re.sub(r"^\w+: (error: )?", "", line).rstrip(".") for line in lines)
        raise SetupError(
            f"{command[0]} failed: {said}. Check Slurm's settings against what `sinfo` shows."
        )
    return os.fsdecode(result.stdout)

#!/usr/bin/env python3
"""Submit a whole run to Slurm: `prepare`, then an array of batches, then `finalize`.

    python scripts/slurm_index.py INPUT... --es URL --batches N [flags of index and finalize]

With --solr or --kafka in place of --es there is nothing to finalize.
Each batch is one job with its own workers. --slurm-queue, --slurm-cores, --slurm-memory,
--slurm-walltime and --slurm-option shape every job, and --slurm-jobs bounds how many batches run
at once. Run the same command again to resume. Secrets are taken from the environment only.
"""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import typer
from typer.core import TyperOption

from indexer.cli.chatnoir import translate
from indexer.cli.main import root_command
from indexer.cli.options.config import read_config
from indexer.cli.options.flag_defaults import defaults_for
from indexer.cli.options.typed_secrets import SECRET_FLAGS
from indexer.cli.output.console import prepare_streams, printable, show_error, show_notices
from indexer.cluster.slurm import sbatch
from indexer.common.errors import SetupError, WarcdexError
from indexer.common.settings import settings_of
from indexer.common.storage import fingerprint
from indexer.run.destinations import NAMED, named_destination
from indexer.run.options import NOT_IN_BATCHES, RunOptions
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.destination import Destination
from indexer.sinks.elasticsearch.destination import IndexDestination

ROOT: Any = root_command()
COMMANDS: Mapping[str, Any] = ROOT.commands
# An account before a host, or a signed address.
SECRET_ADDRESS = re.compile(r"://[^/?#]*@|https?://.*\?.", re.IGNORECASE)
WITHOUT_PLACE = ("--scheduler", "--slurm-interface", "--force", "--limit")
# Slurm may send it up to a minute sooner. B: signals the command alone, which ends its workers.
STOP_IN_TIME = "--signal=B:TERM@30"

Flag = tuple[str, ...]
"""Its name, and its value if it takes one."""


class Step(NamedTuple):
    name: str
    command: str
    log: str
    arguments: tuple[str, ...] = ()


def flags_of(command: str) -> dict[str, bool]:
    """Whether each takes a value."""
    options = [one for one in COMMANDS[command].params if isinstance(one, TyperOption)]
    return {flag: not one.is_flag for one in options for flag in one.opts}


def parse(typed: list[str]) -> tuple[list[Flag], list[str]]:
    takes_value = flags_of("finalize") | flags_of("index")
    words = iter(translate(typed, takes_value))
    flags: list[Flag] = []
    while (word := next(words)) != "--":
        if word not in takes_value:
            raise SetupError(f"There is no flag {word.partition('=')[0]}. See --help.")
        flags.append((word, next(words)) if takes_value[word] else (word,))
    if any(re.match(r"(--?batch[-_]num|-b)(=|$)", word) for word in typed):
        raise SetupError("The array runs every batch, so leave out --batch-num.")
    for name, *_ in flags:
        if name in WITHOUT_PLACE:
            raise SetupError(f"{name} has no place in an array of batches. Leave it out.")
    # The ChatNoir2 indexer's -batches implies the first batch.
    return [flag for flag in flags if flag[0] != "--batch-num"], list(words)


def refuse_secrets(flags: list[Flag], inputs: list[str]) -> None:
    for name, *values in [*flags, ("an input", *inputs)]:
        in_address = any(SECRET_ADDRESS.search(value) for value in values)
        if name in SECRET_FLAGS or in_address or (name in ("--es", "--solr") and "@" in values[0]):
            raise SetupError(
                f"The secret in {name} would stand in job scripts and process lists. Set "
                "WARCDEX_ES_API_KEY, or WARCDEX_ES_USER and WARCDEX_ES_PASSWORD, for the server "
                "(for Solr, WARCDEX_SOLR_USER and WARCDEX_SOLR_PASSWORD), "
                "and put addresses with a password or a query into a list for --base-url."
            )


def words_for(command: str, flags: list[Flag]) -> list[str]:
    return [word for flag in flags if flag[0] in flags_of(command) for word in flag]


def checked(command: str, words: list[str]) -> dict[str, Any]:
    """The values as the command would get them, so that a slip shows now and not in a job."""
    config = read_config(ROOT)
    defaults = defaults_for(config, command, COMMANDS[command], words)
    try:
        context = COMMANDS[command].make_context(command, words, default_map=defaults, obj=config)
    except typer.BadParameter as error:
        raise SetupError(error.format_message()) from error
    return dict(context.params)


def destination_of(values: dict[str, Any]) -> Destination:
    security = Security(**{one.name: values[f"es_{one.name}"] for one in fields(Security)})
    named = {each.name: values[each.name] for kind in NAMED for each in settings_of(kind)}
    destination = named_destination(**named, security=security)
    if isinstance(destination, IndexDestination) and not destination.urls:
        raise SetupError("Jobs cannot share the local node. Name a server with --es.")
    return destination


def steps_of(flags: list[Flag], inputs: list[str], options: RunOptions) -> list[Step]:
    def call(command: str) -> str:
        return shlex.join([sys.executable, "-m", "indexer", command, *words_for(command, own)])

    own = [flag for flag in flags if not flag[0].startswith("--slurm")]
    own.append(("--workers", str(options.workers or options.slurm_cores)))
    at_once = f"%{options.slurm_jobs}" if any(flag[0] == "--slurm-jobs" for flag in flags) else ""
    paths = shlex.join(["--", *inputs])
    return [
        Step("prepare", f"{call('prepare')} {paths}", "prepare-%j.log"),
        Step(
            "batches",
            f'{call("index")} --batch-num "$SLURM_ARRAY_TASK_ID" {paths}',
            "batch-%A-%a.log",
            (f"--array=1-{options.batches}{at_once}",),
        ),
        # It only waits for the server.
        Step("finalize", call("finalize"), "finalize-%j.log", ("--cpus-per-task=1", "--mem=2G")),
    ]


def submit_chain(steps: list[Step], resources: sbatch.Resources, run_dir: Path) -> None:
    name = f"warcdex-{fingerprint(str(run_dir.resolve()))[:12]}"
    cancel = sbatch.cancel_command(name)
    if sbatch.queued(name):
        raise SetupError(
            f"Jobs of this run are still in the queue. Wait, or end them: {shlex.join(cancel)}"
        )
    jobs: dict[str, str] = {}
    after: list[str] = []
    try:
        for step in steps:
            logs = sbatch.log_arguments(run_dir / "slurm", step.log)
            arguments = [*resources.arguments(), *logs, *after, *step.arguments]
            # The secrets must reach the jobs, also where a site exports nothing by default.
            arguments = ["--export=ALL", *arguments, f"--job-name={name}", STOP_IN_TIME]
            jobs[step.name] = sbatch.submit(f"#!/bin/sh\nexec {step.command}\n", arguments)
            after = [f"--dependency=afterok:{jobs[step.name]}", "--kill-on-invalid-dep=yes"]
    except BaseException:
        subprocess.run(cancel, env=sbatch.without_filters(os.environ))
        raise
    print("Submitted " + ", ".join(f"{step} as job {job}" for step, job in jobs.items()) + ".")
    print(printable(f"Logs: {run_dir / 'slurm'}"))
    print(printable(f"Progress: {shlex.join(['warcdex', 'status', str(run_dir)])}"))
    print(f"To stop: {shlex.join(cancel)}")


def launch(typed: list[str]) -> None:
    flags, inputs = parse(typed)
    refuse_secrets(flags, inputs)
    checked("finalize", words_for("finalize", flags))
    values = checked("index", [*words_for("index", flags), "--", *inputs])
    given = {one.name: values.get(one.name) for one in fields(RunOptions)}
    if not any(flag[0] == "--slurm-cores" for flag in flags) and values["workers"]:
        given["slurm_cores"] = values["workers"]
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    options = RunOptions(**settings)
    if options.links:
        raise SetupError(NOT_IN_BATCHES)
    resources, destination = sbatch.resources_of(options), destination_of(values)
    # The one that `warcdex index` would use, so that either resumes the other.
    run_dir = destination.run_dir(options.run_dir)
    sbatch.require_slurm()
    steps = steps_of([*flags, ("--run-dir", str(run_dir))], inputs, options)
    if not isinstance(destination, IndexDestination):
        steps = [step for step in steps if step.name != "finalize"]
    submit_chain(steps, resources, run_dir)


def main() -> None:
    prepare_streams()
    show_notices()
    if not sys.argv[1:] or {"-h", "--help"} & set(sys.argv):
        print(__doc__, end="")
        return
    try:
        launch(sys.argv[1:])
    except WarcdexError as error:
        show_error(str(error))
        sys.exit(error.exit_status)
    except OSError as error:
        show_error(f"Cannot use {error.filename}: {error.strerror}. Give another --run-dir.")
        sys.exit(SetupError.exit_status)


if __name__ == "__main__":
    main()

"""A Slurm cluster whose key, settings and state lie in one folder."""

import getpass
import secrets
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

_SETTINGS = """\
ClusterName=test
SlurmctldHost={controller}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MinJobAge=3600
ReturnToService=2
# A node may have more or less than the machine.
SlurmdParameters=config_overrides
{more}
PartitionName=main Nodes=ALL Default=YES MaxTime=2-00:00:00
PartitionName=short Nodes=ALL MaxTime=10
"""


def configure(folder: Path, controller: str, nodes: Mapping[str, str], *more: str) -> Path:
    """`nodes` has each one's name and attributes. Returns the value for SLURM_CONF."""
    folder.chmod(0o755)  # munged wants everyone to reach its socket.
    for name in ("state", *(f"spool/{node}" for node in nodes)):
        (folder / name).mkdir(parents=True)
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(secrets.token_bytes(128))
    lines = "\n".join([*more, *(f"NodeName={name} {rest}" for name, rest in nodes.items())])
    path, user = folder / "slurm.conf", getpass.getuser()
    path.write_text(_SETTINGS.format(controller=controller, user=user, folder=folder, more=lines))
    return path


def daemon_command(name: str, folder: Path) -> list[str]:
    """For munged, slurmctld or slurmd, in the foreground."""
    if not (program := shutil.which(name) or shutil.which(name, path="/usr/sbin")):
        sys.exit(f"{name} is missing. Install Debian's slurm-wlm and munge.")
    if name != "munged":
        return [program, "-D"]
    files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
    return [program, "--foreground", f"--socket={folder}/munge.socket", *files]

"""Slurm on the site: its controller on `head`, and three nodes of one core."""

from .site import COMPUTE_NODES, Site
from .slurm import configure, daemon_command
from .waiting import until


class SlurmNodes:
    def __init__(self, site: Site) -> None:
        """Starts what is not running, and returns when all nodes are idle."""
        self._site, settings = site, site.slurm / "slurm.conf"
        self.environment = {"SLURM_CONF": str(settings)}
        if not settings.exists():
            nodes = dict.fromkeys(COMPUTE_NODES, "CPUs=1 RealMemory=4000")
            # Slurm would wait five minutes for a node that is gone.
            configure(site.slurm, "head", nodes, "SlurmdTimeout=45")
            # No plugin here uses cgroups, and the hosts have none in which to find their version.
            (site.slurm / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
            self._start("head", "munged")
            until("munged listens", (site.slurm / "munge.socket").exists)
            self._start("head", "slurmctld")
        self.start_nodes()
        until("Slurm's nodes are idle", lambda: self._ask("sinfo", "--format=%t") == ["idle"])

    def start_nodes(self) -> None:
        for name in COMPUTE_NODES:
            if not self._site.is_up(name):
                self._start(name, "slurmd")

    def _start(self, host: str, daemon: str) -> None:
        command, log = daemon_command(daemon, self._site.slurm), self._site.log(f"{host}-{daemon}")
        self._site.host(host).start(*command, log=log, env=self.environment)

    def _ask(self, *command: str) -> list[str]:
        head = self._site.host("head")
        return head.run(*command, "--noheader", env=self.environment, check=False).splitlines()

    def states(self, which: str = "all") -> dict[str, str]:
        """By job."""
        lines = self._ask("squeue", "--array", f"--states={which}", "--format=%i %T")
        return dict(line.split() for line in lines)

    def job_on(self, node: str) -> str:
        (job,) = self._ask("squeue", "--array", f"--nodelist={node}", "--format=%i")
        return job

    def is_empty(self) -> bool:
        return not self._ask("squeue")

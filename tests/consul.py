"""A real Consul agent on loopback."""

import json
import subprocess
from contextlib import contextmanager, suppress

from indexer.enrich.remote.consul import Agent, ConsulError
from scripts.ports import free_ports
from tests.programs import installed
from tests.waiting import eventually


class Consul:
    def __init__(self, process, agent, https_port):
        self.process, self.agent = process, agent
        self.url, self.https_url = str(agent), f"https://127.0.0.1:{https_port}"

    def register(self, name, port, status="passing"):
        """With a check that keeps its status, as in the seconds before a death is noticed."""
        entry = {"ID": f"{name}-{port}", "Name": name, "Port": port}
        self.agent.call("PUT", "agent/service/register", entry | {"Check": {"TTL": "1h"}})
        self.agent.call("PUT", f"agent/check/update/service:{entry['ID']}", {"Status": status})
        self.await_listed(name, port, status == "passing")

    def await_listed(self, name, port, listed=True):
        eventually(lambda: (f"127.0.0.1:{port}" in self.agent.healthy(name)) == listed)

    def is_ready(self):
        assert self.process.poll() is None, "Consul has ended; see consul.log."
        with suppress(ConsulError):
            return self.agent.healthy("consul")
        return False


@contextmanager
def running_consul(folder, token="", certificates=None):
    """With a `token`, all other callers are denied. `certificates` adds an HTTPS port."""
    program = installed("consul") / "bin" / "consul"
    ports = dict(zip(("http", "https", "server", "serf_lan"), free_ports(4), strict=True))
    settings = {
        "bind_addr": "127.0.0.1",
        "client_addr": "127.0.0.1",
        "node_name": "test",
        "disable_update_check": True,
        "connect": {"enabled": False},
        "ports": ports | {"dns": -1, "grpc": -1, "serf_wan": -1},
    }
    if token:
        tokens = {"master": token, "agent": token}
        settings["primary_datacenter"] = "dc1"
        settings["acl"] = {"enabled": True, "default_policy": "deny", "tokens": tokens}
    if certificates:
        settings["cert_file"] = str(certificates / "chain.crt")
        settings["key_file"] = str(certificates / "node.key")
    else:
        settings["ports"]["https"] = -1
    config = folder / "consul.json"
    config.write_text(json.dumps(settings))
    command = [program, "agent", "-dev", f"-config-file={config}"]
    with (
        (folder / "consul.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        try:
            agent = Agent("http", "127.0.0.1", ports["http"], token)
            consul = Consul(process, agent, ports["https"])
            eventually(consul.is_ready)
            yield consul
        finally:
            process.kill()

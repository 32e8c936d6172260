"""A mirror that has the real status files, with small files in place of the dumps."""

import hashlib
import json
import random

from tests.sources.remote.web_server import Handler, WebServer

PARTS = "articlesmultistreamdump"


class Mirror(WebServer):
    def __init__(self, status_folder):
        super().__init__()
        self.RequestHandlerClass = AgentNotingHandler
        self.status_folder, self.agents, self.dates = status_folder, set(), []
        self.address = f"{self.url}/pub/dumps"

    def real_status(self):
        return json.loads((self.status_folder / "enwiki-20240801-dumpstatus.json").read_bytes())

    def publish(self, date="20240801", *, files=4, size=3000, states=None):
        """Returns the contents of each job's files. `files=None` keeps the status as it is."""
        status = json.loads(json.dumps(self.real_status()).replace("20240801", date))
        contents = {name: {} for name in status["jobs"]}
        for name, job in status["jobs"].items():
            job["status"] = (states or {}).get(name, job["status"])
            if files:
                job["files"] = dict(list(job["files"].items())[:files])
                for file, facts in job["files"].items():
                    content = contents[name][file] = random.Random(file).randbytes(size)
                    facts.update(size=size, md5=hashlib.md5(content).hexdigest())
                    self.add(f"enwiki/{date}/{file}", content)
        self.add(f"enwiki/{date}/dumpstatus.json", json.dumps(status).encode())
        self.list_date(date)
        return contents

    def list_date(self, date):
        self.dates.append(date)
        names = ["..", *sorted(self.dates), "latest"]
        self.add("enwiki/", "\n".join(f'<a href="{n}/">{n}/</a>' for n in names).encode())

    def add(self, path, content):
        self.put(f"pub/dumps/{path}", content)

    @property
    def dump_gets(self):
        return [path for path in self.gets if path.endswith(".bz2")]


class AgentNotingHandler(Handler):
    def do_GET(self):
        self.server.agents.add(self.headers["User-Agent"])
        super().do_GET()

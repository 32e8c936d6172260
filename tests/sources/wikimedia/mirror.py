"""A mirror of Wikimedia's dumps, with small files in place of the dumps."""

import hashlib
import json
import random

from tests.sources.remote.web_server import Handler, WebServer

PARTS = "articlesmultistreamdump"
_PAGES = [(part, f"p{part}01p{part}99") for part in range(1, 5)]
# The files of each job, as Wikimedia names them after "enwiki-DATE-pages-articles".
JOBS = {
    f"{PARTS}recombine": ["-multistream.xml.bz2", "-multistream-index.txt.bz2"],
    PARTS: [
        f"-multistream{kind.format(part)}-{pages}.bz2"
        for part, pages in _PAGES
        for kind in ("{}.xml", "-index{}.txt")
    ],
    "articlesdumprecombine": [".xml.bz2"],
    "articlesdump": [f"{part}.xml-{pages}.bz2" for part, pages in _PAGES],
}


class Mirror(WebServer):
    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = AgentNotingHandler
        self.agents, self.dates = set(), []
        self.address = f"{self.url}/pub/dumps"

    def publish(self, date="20240801", *, files=4, size=3000, states=None):
        """Returns the contents of each job's files."""
        jobs, contents = {}, {}
        for job, endings in JOBS.items():
            names = [f"enwiki-{date}-pages-articles{ending}" for ending in endings[:files]]
            contents[job] = {name: random.Random(name).randbytes(size) for name in names}
            jobs[job] = {"status": (states or {}).get(job, "done"), "files": {}}
            for name, content in contents[job].items():
                path, md5 = f"enwiki/{date}/{name}", hashlib.md5(content).hexdigest()
                jobs[job]["files"][name] = {"size": size, "url": f"/{path}", "md5": md5}
                self.add(path, content)
        self.add(f"enwiki/{date}/dumpstatus.json", json.dumps({"jobs": jobs}).encode())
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

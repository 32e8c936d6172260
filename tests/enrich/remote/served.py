"""Functions for `warcdex enricher serve`. Titles make them misbehave."""

import os
import signal
import sys
import time
from pathlib import Path

from indexer.enrich.enricher import Drop

# As a model would, it keeps the serving process from being ready.
while sys.argv[0] == "-c" and Path("loading").exists():
    time.sleep(0.05)


def count(documents):
    return list(map(_counted, documents))


count.version = "7"
count.reads = ("title", "body")


def _counted(document):
    match document["title"]:
        case "drop":
            return Drop("unwanted")
        case "raise":
            raise ValueError("no such \udc80 luck")
        case "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        case "offline":
            raise ConnectionError("the database is away")
        case "wrong":
            return "a string"
        case "wait":
            Path(f"waiting-{os.getpid()}").touch()
            while not Path("go").exists():
                time.sleep(0.05)
    document["extra"]["characters"] = len(document["body"])
    return document

"""A service that knows only the stubs of the published .proto. Titles make it misbehave.

Its argument is a JSON file of settings, which it reads anew for each call.
"""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import warcdex_pb2 as pb
import warcdex_pb2_grpc as rpc

SETTINGS = Path(sys.argv[1])


def setting(name, default=None):
    return json.loads(SETTINGS.read_text()).get(name, default)


class Service(rpc.EnricherServicer):
    calls = 0

    def Describe(self, request, context):
        described = setting("description", {"name": "third", "version": "1"})
        return pb.Description(**described) if described else super().Describe(request, context)

    def Enrich(self, request, context):
        self.calls += 1
        with SETTINGS.with_suffix(".calls").open("a") as log:
            print(json.dumps([each.title for each in request.documents]), file=log)
        if self.calls in setting("busy_at", ()):
            context.abort(grpc.StatusCode.UNAVAILABLE, "busy")
        if self.calls == setting("die_at"):
            os._exit(1)
        results = [result(each, context) for each in request.documents]
        return pb.EnrichResponse(results=filter(None, results))


def result(document, context):
    order = setting("always") or setting("orders", {}).get(document.title, document.title)
    match order.split(maxsplit=1):
        case ["status", code]:
            context.abort(grpc.StatusCode[code], "not\nthis one")
        case ["result", fields]:
            return pb.Result(**json.loads(fields))
        case ["raise"]:
            raise ValueError("no such luck")
        case ["die"]:
            os._exit(1)
        case ["hang"]:
            time.sleep(600)
        case ["omit"]:
            return None
        case ["swell"]:
            return pb.Result(document=pb.Document(body="x" * 5_000_000))
    document.extra = json.dumps(json.loads(document.extra or "{}") | {"by": SETTINGS.stem})
    return pb.Result(document=document)


if __name__ == "__main__":
    server = grpc.server(ThreadPoolExecutor(16))
    if not setting("is_other_service"):
        rpc.add_EnricherServicer_to_server(Service(), server)
    port = server.add_insecure_port(f"127.0.0.1:{setting('port', 0)}")
    server.start()
    print(port, flush=True)  # noqa: T201
    server.wait_for_termination()

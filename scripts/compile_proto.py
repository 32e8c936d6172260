"""Compiles warcdex.proto into warcdex.binpb, which is what warcdex loads."""

import sys
from pathlib import Path

from grpc_tools.protoc import main

folder = Path(__file__).parents[1] / "indexer" / "document"
sys.exit(main(["", f"-I{folder}", f"-o{folder / 'warcdex.binpb'}", "warcdex.proto"]))

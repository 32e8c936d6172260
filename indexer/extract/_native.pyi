from selectolax.lexbor import LexborNode

from indexer.extract.layout import Layout
from indexer.extract.trimming import Trimmed

def trim(markup: bytes) -> Trimmed: ...
def walk(body: LexborNode, noscript: bool) -> Layout: ...

"""The peer: FastWARC and Resiliparse write the text fields that `warcdex export` does.

Usage: python benchmarks/peer_line.py WARC_FOLDER OUTPUT_FOLDER
"""

import multiprocessing
import sys
from pathlib import Path
from urllib.parse import urlsplit
from uuid import NAMESPACE_URL, uuid5

import orjson
from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import detect_encoding
from resiliparse.parse.html import HTMLTree
from resiliparse.parse.lang import detect_fast
from xxhash import xxh3_128_hexdigest

# About as much as warcdex shows its detector.
LANGUAGE_SAMPLE = 600
# The options with which Resiliparse scores best.
MAIN_CONTENT = {"main_content": True, "comments": False, "alt_texts": False, "list_bullets": False}
_METAS = 'meta[name="description" i], meta[name="keywords" i]'


def page_fields(record: WarcRecord) -> dict[str, object]:
    html = record.reader.read()
    tree = HTMLTree.parse_from_bytes(html, record.http_charset or detect_encoding(html) or "utf-8")
    assert tree.document is not None
    # Resiliparse's lists take quadratic time to iterate over, and their slices do not.
    metas = tree.document.query_selector_all(_METAS)[:]
    meta = {(node.getattr("name") or "").lower(): node.getattr("content") for node in metas}
    headings = [node.text for node in tree.document.query_selector_all("h1, h2, h3")[:]]
    full_body = extract_plain_text(tree, alt_texts=False, list_bullets=False)
    body = extract_plain_text(tree, **MAIN_CONTENT) or full_body
    lang, _ = detect_fast(body[:LANGUAGE_SAMPLE])
    url = record.headers["WARC-Target-URI"]
    address = urlsplit(url)
    trec_id = record.headers.get("WARC-TREC-ID")
    return {
        "uuid": str(uuid5(NAMESPACE_URL, f"warcdex:{trec_id or record.record_id}")),
        "warc_record_id": record.record_id,
        "warc_trec_id": trec_id,
        "warc_target_uri": url,
        "warc_target_hostname": address.hostname,
        "warc_target_path": address.path,
        "warc_target_query_string": address.query,
        "content_type": record.http_content_type,
        "warc_date": record.headers["WARC-Date"],
        "lang": lang,
        f"title_lang.{lang}": tree.title,
        f"meta_desc_lang.{lang}": meta.get("description"),
        "meta_keywords": meta.get("keywords"),
        f"headings_lang.{lang}": headings,
        f"body_lang.{lang}": body,
        "body_length": len(body),
        f"full_body_lang.{lang}": full_body,
        "content_hash": xxh3_128_hexdigest(body.encode()),
    }


def export_file(archive: Path, destination: Path) -> None:
    with (destination / f"{archive.name}.jsonl").open("wb") as output:
        # Without fsspec, FastWARC reads the file natively.
        for record in ArchiveIterator(str(archive), WarcRecordType.response, fsspec_args=False):
            output.write(orjson.dumps(page_fields(record), option=orjson.OPT_APPEND_NEWLINE))


def export(archives: Path, destination: Path) -> None:
    """A process for each core takes whole files. Forking spares it the imports."""
    destination.mkdir()
    with multiprocessing.get_context("fork").Pool() as pool:
        pool.starmap(export_file, [(path, destination) for path in archives.iterdir()], 1)


if __name__ == "__main__":
    export(*map(Path, sys.argv[1:]))

import io

from warcio.archiveiterator import ArchiveIterator


def checked_records(content):
    """Each record's headers and block, once its digests have passed as in `warcio check`."""
    for each in ArchiveIterator(io.BytesIO(content), check_digests="raise"):
        each.content_stream().read()
        each.raw_stream.read()
        assert each.digest_checker.passed or each.rec_type == "revisit"
    found = ArchiveIterator(io.BytesIO(content), no_record_parse=True)
    return [(each.rec_headers, each.raw_stream.read()) for each in found]

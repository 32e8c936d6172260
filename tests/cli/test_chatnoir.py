import shlex
import time

import pytest
import typer

from indexer import read_documents
from indexer.cli.chatnoir import with_command
from indexer.cli.main import app
from indexer.common.errors import SetupError
from tests.archives import only_error, summary_of, write_crawl
from tests.pages import client_for
from tests.proxy import proxy

COMMANDS = typer.main.get_command(app).commands
MAIN_CLASS = "de.webis.chatnoir2.indexer.app.ChatNoirIndexer"


def parsed(line):
    """What the command is called with."""
    name, *arguments = with_command(shlex.split(line))
    return name, COMMANDS[name].make_context(name, arguments).params


@pytest.mark.parametrize(
    ("original", "own"),
    [
        (
            f"hadoop jar c.jar {MAIN_CLASS} -Des.nodes=a,b:9201 -sequence-files 'm/data-r-*/data' "
            "-spamranks 's/*' -pageranks p -anchortexts a -index cw -uuid-prefix cw12",
            "'m/data-r-*/data' --es a:9200,b:9201 --spamranks 's/*' --pageranks p "
            "--anchortexts a --index cw --uuid-prefix cw12",
        ),
        (
            "-f m -s s -p p -a a -i cw -u cw12 -t 7 -n 3 -b 2",
            "m --spamranks s --pageranks p --anchortexts a --index cw --uuid-prefix cw12 "
            "--partitions 7 --batches 3 --batch-num 2",
        ),
        ("index c.jar -f m -batches 3 -batch_num 2", "m --batches 3 --batch-num 2"),
        (f"{MAIN_CLASS} -f m -batches=3 -batch-num=2", "m --batches 3 --batch-num 2"),
        ("--sequence-files m -n 3 --json", "m --batches 3 --batch-num 1 --json"),
        (
            "-D es.port=92 -f m -Des.nodes='=a, https://b,[::1]'",
            "m --es a:92,https://b:92,[::1]:92",
        ),
        ("-Des.port=92 -Des.nodes.path.prefix=/es/ -f m", "m --es localhost:92/es"),
        (
            "-Des.net.ssl=true -Des.nodes=a,b:1 -Des.net.http.auth.user=ann -f m "
            "'-Des.net.http.auth.pass= -x= '",
            "m --es https://a:9200,https://b:1 --es-user ann --es-password ' -x= '",
        ),
        ("-Des.net.ssl=TRUE --es=a/es,https://b -f m", "m --es https://a:9200/es,https://b"),
        ("-Des.net.ssl=false -f m", "m"),
        ("-Des.resource=cw/warcrecord -f m -i other", "m --index cw"),
        (
            "-Des.batch.size.entries=50 -Des.batch.size.bytes=2mb -Des.http.timeout=1m -f m "
            "-Des.http.retries=4 -Des.batch.write.retry.count=-5 -Des.batch.write.retry.wait=1500",
            "m --bulk-docs 50 --bulk-bytes 2097152 --es-timeout 60 --es-retries 4 "
            "--bulk-retries -1 --bulk-retry-wait 1.5",
        ),
    ],
)
def test_the_originals_line_means_what_our_own_does(original, own, caplog):
    assert parsed(original) == parsed(f"index {own}")
    assert not caplog.text


def test_a_value_that_looks_like_a_flag_stays_a_value():
    _, given = parsed("index jar -f -i --uuid-prefix -Des.port=1 -index -f -- -n")
    assert list(given["inputs"]) == ["jar", "-i", "-n"]
    assert (given["uuid_prefix"], given["index"], given["es"] or None) == (
        "-Des.port=1",
        "-f",
        None,
    )
    assert with_command(["search", "--", "-f"]) == ["search", "--", "-f"]


def test_search_takes_the_settings_and_leaves_its_words_alone():
    _, given = parsed("search a.jar -D es.nodes=b --lang -Dx -Des.net.ssl=true -- -Dy hdfs://z")
    assert list(given["query"]) == ["a.jar", "-Dy", "hdfs://z"]
    assert (list(given["es"]), given["lang"]) == (["https://b:9200"], "-Dx")


def test_what_has_no_meaning_is_named_without_its_value(caplog):
    line = "export -Des.nodes=secret -D es.x=secret -Dmapreduce.job.reduces=9 -i cw -f m --to d"
    assert parsed(line) == parsed("export m --to d")
    assert "-i, -Des.nodes, -Des.x, -Dmapreduce.job.reduces." in caplog.text
    assert "secret" not in caplog.text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-f hdfs://name:8020/m", "lies in HDFS"),
        ("-f m -s hdfs:///spam", "lies in HDFS"),
        ("-f m -Des.http.timeout=secret", "-Des.http.timeout is not valid"),
        ("-f m -Des.x secret", "-Des.x lacks its value"),
        ("-f m -Des.x:secret", "-Des.x lacks its value"),
        ("-f m -Des.net.ssl=true", "needs a server"),
        ("-f m -Des.net.ssl=true -Des.nodes=http://a", "contradicts"),
        ("-f m -Des.net.ssl=secret", "Write true or false"),
        ("-f m -index", "-index lacks its value"),
        ("-f m -partitons 7", "no flag -partitons"),
    ],
)
def test_a_wrong_line_is_refused_in_its_own_words(line, message):
    with pytest.raises(SetupError, match=message) as refusal:
        parsed(line)
    assert "secret" not in str(refusal.value)


def test_the_settings_bound_requests_waits_and_retries(warcdex, es_url, index_name, tmp_path):
    arrivals = []

    def stall_once_then_refuse(request):
        if "_bulk" not in request.path:
            return None
        arrivals.append((time.monotonic(), request.body.count(b"\n") // 2))
        if len(arrivals) == 1:
            time.sleep(6)
        return 429, b""

    settings = ["batch.size.entries=2", "batch.write.retry.count=2", "batch.write.retry.wait=1200"]
    with proxy(es_url, stall_once_then_refuse) as url:
        flags = [f"-Des.{one}" for one in (*settings, "http.timeout=3s", f"nodes={url}")]
        result = warcdex(*flags, "-f", write_crawl(tmp_path, files=1), "-i", index_name)
    assert "Gave up at attempt 3" in only_error(result, 1)
    times, sizes = zip(*arrivals, strict=True)
    assert (len(arrivals), sizes[0]) == (4, 2)
    assert times[3] - times[2] >= 1.2


def test_the_guides_mapfile_in_three_batches_gives_the_pages_of_its_warc(
    warcdex, es_url, index_name, shared_data
):
    def texts(document):
        return {name: value for name, value in document.items() if not name.startswith("source_")}

    guide = shared_data / "guide"
    call = ["jar", "chatnoir2-indexer.jar", MAIN_CLASS, f"-Des.nodes={es_url.partition('//')[2]}"]
    call += ["-uuid-prefix", "debian", "-index", index_name, "-partitions", 7, "-batches", 3]
    batches = [
        ("-sequence-files", guide / "mapfile", "-batch-num", 1),
        ("-sequence-files", guide / "mapfile/data-r-*/data", "-batch_num", 2),
        ("-f", guide / "mapfile", "-b", 3),
    ]
    indexed = [summary_of(warcdex(*call, *batch, "--json"))["indexed"] for batch in batches]
    assert all(indexed)
    assert sum(indexed) == 1596

    hits = client_for(es_url).search(index=index_name, size=2000)["hits"]["hits"]
    from_warc = read_documents(guide / "debian-guide.warc.gz", uuid_prefix="debian")
    assert {hit["_id"]: texts(hit["_source"]) for hit in hits} == {
        document["uuid"]: texts(document) for document in from_warc
    }

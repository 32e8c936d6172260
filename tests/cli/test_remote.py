import gzip
import io
import shutil
import ssl
import subprocess
import zipfile
from base64 import b64encode

import pytest

from tests.archives import exported, gzipped, only_error, page, record, response, summary_of
from tests.sources.remote.conftest import s3, seaweedfs, web  # noqa: F401
from tests.sources.remote.reads import MB, noise
from tests.sources.remote.s3_server import KEY, PRIVATE, PUBLIC, SECRET, put
from tests.sources.remote.web_server import WebServer, serving

# ruff: noqa: F811 - the imported fixtures.


def archive(number, video_bytes=0):
    video = record(response(noise(video_bytes, number), "video/mp4"), name=f"video-{number}")
    return gzipped([page(2 * number), video, page(2 * number + 1)])


def titles(folder):
    return sorted(
        value
        for document in exported(folder)
        for field, value in document.items()
        if field.startswith("title")
    )


def pages(count):
    return sorted(f"Page {number}" for number in range(count))


@pytest.fixture
def export(warcdex, tmp_path):
    def run(*arguments, to="out", **keywords):
        return warcdex("export", *arguments, "--to", to, "--json", cwd=tmp_path, **keywords)

    return run


def test_a_faulty_server_gives_the_documents_of_the_local_file(export, web, tmp_path):
    content = archive(0, 3 * MB)
    (tmp_path / "a.warc.gz").write_bytes(content)
    summary_of(export("a.warc.gz", to="local"))
    web.extra_headers = {"Content-Encoding": "gzip"}
    web.faults = [503, ("cut", MB // 2), (429, {"Retry-After": 1}), "drop", ("cut", MB // 3)]
    url = web.put("a.warc.gz", content)

    assert summary_of(export(url))["indexed"] == 2
    assert not web.faults
    local = [document | {"source_file": url} for document in exported(tmp_path / "local")]
    assert exported(tmp_path / "out") == local
    assert summary_of(export(url))["shards_resumed"] == 1


def test_a_list_is_downloaded_once_over_bounded_connections(export, web, tmp_path):
    names = [f"crawl/{number}.warc.gz" for number in range(4)]
    for number, name in enumerate(names):
        web.put(name, archive(number, 2 * MB))
    (tmp_path / "warc.paths.gz").write_bytes(gzip.compress("\n".join(names).encode()))
    (tmp_path / "ranks").write_text("doc-5 0.5\n")
    web.delay = 0.3

    result = export(
        *("warc.paths.gz", "--base-url", web.url, "--pageranks", "ranks"),
        *("--cache-dir", "cache", "--max-downloads", 1, "--workers", 2),
    )
    assert summary_of(result)["shards_done"] == 4
    assert titles(tmp_path / "out") == pages(8)
    assert [each["page_rank"] for each in exported(tmp_path / "out") if "page_rank" in each] == [
        0.5
    ]
    assert web.sent == sum(map(len, web.files.values()))
    assert web.most_waiting == 1


def test_a_listed_file_that_is_missing_stays_undone_until_it_is_there(export, web, tmp_path):
    web.ranges = False
    web.put("0.warc.gz", archive(0))
    call = [
        web.put("warc.paths.gz", gzip.compress(b"0.warc.gz\n1.warc.gz\n")),
        "--base-url",
        web.url,
    ]

    result = export(*call)
    assert f"{web.url}/1.warc.gz: the server answers 404" in only_error(result, 1)
    assert summary_of(result, 1)["shards_left"] == 1
    web.put("1.warc.gz", archive(1))
    assert summary_of(export(*call))["shards_resumed"] == 1
    assert titles(tmp_path / "out") == pages(4)


def test_a_missing_url_is_refused_before_anything_is_written(export, web, tmp_path):
    assert "404 Not Found" in only_error(export(f"{web.url}/gone.warc.gz"), 2)
    assert not (tmp_path / "out").exists()


def test_a_list_without_its_base_names_the_flag(export, web):
    result = export(web.put("warc.paths.gz", gzip.compress(b"crawl/0.warc.gz\n")))
    assert result.returncode and "--base-url" in result.stderr


@pytest.mark.parametrize("ranges", [True, False])
def test_a_package_is_read_with_one_slot(export, web, tmp_path, ranges):
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as writer:
        for number in range(2):
            writer.writestr(f"archive/{number}.warc.gz", archive(number, MB))
        writer.writestr("datapackage.json", "{}")
    web.ranges = ranges
    summary_of(export(web.put("a.wacz", package.getvalue()), "--max-downloads", 1, timeout=120))
    assert titles(tmp_path / "out") == pages(4)
    assert web.sent == len(package.getvalue())


def test_no_credential_is_shown_or_stored(export, web, tmp_path):
    web.authorization = f"Basic {b64encode(b'ada:hunter2').decode()}"
    web.put("0.warc.gz", archive(0) + b"damage")
    (tmp_path / "paths").write_text("0.warc.gz\ngone.warc.gz\n")
    (tmp_path / "ranks").write_text("doc-0 0.5\n")
    base = web.url.replace("//", "//ada:hunter2@") + "/?X-Amz-Signature=hunter2"

    result = export("paths", "--base-url", base, "--cache-dir", "cache", "--pageranks", "ranks")
    assert summary_of(result, 1)["indexed"] == 2
    assert "hunter2" not in result.stdout + result.stderr
    for path in tmp_path.rglob("*"):
        assert "hunter2" not in path.name
        assert path.is_dir() or b"hunter2" not in path.read_bytes(), path


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is absent")
def test_https_is_read_only_with_a_trusted_certificate(export, web, tmp_path):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext"
    command = ["openssl", *request.split(), "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    server = WebServer()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    url = server.put("a.warc.gz", archive(0)).replace("http:", "https:")
    with serving(server):
        assert "SSL_CERT_FILE" in only_error(export(url), 2)
        result = export(url, env={"SSL_CERT_FILE": tmp_path / "cert"})
    assert summary_of(result)["indexed"] == 2


def test_a_public_prefix_is_exported_and_resumed(export, s3, tmp_path):
    for number, key in enumerate(["a.warc.gz", "deep/b.warc.gz", "nameless"]):
        put(s3, PUBLIC, f"export/{key}", archive(number, 2 * MB))
    put(s3, PUBLIC, "export/README", b"A crawl.")

    result = export(f"s3://{PUBLIC}/export", "--cache-dir", "cache")
    assert summary_of(result)["shards_done"] == 3
    assert "Unclosed" not in result.stderr
    assert titles(tmp_path / "out") == pages(6)
    put(s3, PUBLIC, "export/a.warc.gz", archive(3))
    summary = summary_of(export(f"s3://{PUBLIC}/export", "--cache-dir", "cache"))
    assert (summary["indexed"], summary["shards_resumed"]) == (2, 2)


def test_a_list_in_a_private_bucket_needs_credentials(export, s3, tmp_path):
    put(s3, PRIVATE, "crawl/0.warc.gz", archive(0))
    paths = put(s3, PRIVATE, "warc.paths.gz", gzip.compress(b"crawl/0.warc.gz\n"))
    call = [paths, "--base-url", f"s3://{PRIVATE}"]

    assert "AWS_ACCESS_KEY_ID" in only_error(export(*call), 2)
    summary_of(export(*call, env={"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}))
    sources = [document["source_file"] for document in exported(tmp_path / "out")]
    assert sources == [f"s3://{PRIVATE}/crawl/0.warc.gz"] * 2

"""Inputs on a real HDFS. The last test kills its data nodes."""
import gzip
import os
import re
import signal
import socket
import subprocess
import time
from urllib.parse import quote, urlsplit

import pytest

from hadoop import BLOCK_BYTES, NAME_NODE, Hadoop, request

ROOT_URL = f"webhdfs://{NAME_NODE}"


@pytest.fixture(scope="module")
def hadoop(tmp_path_factory):
    cluster = Hadoop(tmp_path_factory.mktemp("hadoop"))
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


def output_of(result):
    assert result.status == 0 and result.stdout, result.stderr
    return result.stdout


def test_results_have_the_bytes_of_the_local_files(fanin, tmp_path, hadoop, query):
    assert fanin("generate", "table", "--rows", 150_000, "-o", "t.csv").status == 0
    assert fanin("generate", "text", "--bytes", 4_000_000, "-o", "words.txt").status == 0
    for name in ("t.csv.gz", "t.parquet"):
        assert fanin("select", "t.csv", "-o", name).status == 0
    for job, name, options in [("groupby", "t.csv", query), ("groupby", "t.csv.gz", query),
                               ("groupby", "t.parquet", query), ("wordcount", "words.txt", ["--sort"])]:
        data = (tmp_path / name).read_bytes()
        assert len(data) > BLOCK_BYTES
        url = hadoop.put(f"/{name}", data)
        expected = output_of(fanin(job, name, *options))
        for ranks in (1, 3, 7):
            assert output_of(fanin(job, url, *options, "--partitions", 9, ranks=ranks)) == expected


def test_folders_globs_and_odd_names(fanin, hadoop):
    names = ["a b", "a#b?", "a%20b", "a%b", "a+b;c", "part-2.gz", "part-10", "t=00%3A00/é&[x]{y}*"]
    for name in [*names, "_SUCCESS"]:
        text = f"k\n{name}\n".encode()
        # Data nodes of this release would misread some of the names.
        hadoop.put("/new", gzip.compress(text) if name.endswith(".gz") else text)
        hadoop.call("PUT", os.path.dirname(f"/odd/{name}"), "MKDIRS")
        hadoop.call("PUT", "/new", f"RENAME&destination={quote(f'/odd/{name}', safe='')}")
    rows = fanin("select", f"{ROOT_URL}/odd", "--columns", "k,file()", ranks=3).rows()
    assert rows[1:] == [[name, f"{ROOT_URL}/odd/{name}"] for name in names]
    assert fanin("select", f"{ROOT_URL}/o*/{{part-*,a?b}}", "--columns", "k").rows()[1:] == [
        [name] for name in ["a b", "a%b", "part-2.gz", "part-10"]]


def test_refusals(fanin, hadoop):
    url = hadoop.put("/private", b"k\na\n", "&permission=600")
    said = fanin("select", f"{url}?user.name=annette").stderr
    assert "Permission denied" in said and "annette" not in said and "\\tat " not in said
    assert "No such file" in fanin("select", f"{url}/x").stderr
    assert "Hadoop IPC port" in fanin("select", "webhdfs://127.0.0.1:19000/private").stderr


def test_a_file_that_is_being_written_is_refused(fanin, hadoop):
    upload = urlsplit(request("PUT", NAME_NODE, "/webhdfs/v1/growing?op=CREATE&user.name=root")[1])
    with socket.create_connection((upload.hostname, upload.port)) as writer:
        target = f"{upload.path}?{upload.query}"
        writer.sendall(f"PUT {target} HTTP/1.1\r\nContent-Length: 999\r\n\r\nword\n".encode())
        while b"growing" not in hadoop.call("GET", "/", "LISTSTATUS"):
            time.sleep(0.1)
        assert "still open for writing" in fanin("wordcount", f"{ROOT_URL}/growing").stderr


def kill_the_sender(job, hadoop):
    """Kills the data node that is in the middle of a long answer to the job, and returns its number."""
    while job.poll() is None:
        job.send_signal(signal.SIGSTOP)
        try:
            for node, server in hadoop.data_nodes.items():
                sockets = subprocess.check_output(["ss", "-Hti", f"dport = :{hadoop.http_port(node)}"],
                                                  text=True)
                if any(int(count) > 3 << 20 for count in re.findall(r"bytes_received:(\d+)", sockets)):
                    server.kill()
                    server.wait()
                    return node
        finally:
            job.send_signal(signal.SIGCONT)
        time.sleep(0.002)
    raise AssertionError("the job ended before a data node could be killed")


def test_data_nodes_are_killed_during_a_read(fanin, tmp_path, hadoop):
    url = hadoop.put("/large", b"".join(b"%063d\n" % (line % 1000) for line in range(1_000_000)),
                     f"&blocksize={128 << 20}")
    expected = "word,count\n" + "".join(f"{word:063},1000\n" for word in range(1000))

    def start(name, timeout):
        return subprocess.Popen(fanin.command("wordcount", url, "--sort", "-o", tmp_path / name), text=True,
                                stderr=subprocess.PIPE,
                                env={**os.environ, "FANIN_HDFS_TIMEOUT": str(timeout)})

    with start("other replica", 60) as job:
        kill_the_sender(job, hadoop)
        assert job.wait() == 0, job.stderr.read()
    with start("restarted", 120) as job:
        node = kill_the_sender(job, hadoop)
        hadoop.start_data_node(node)
        assert job.wait() == 0, job.stderr.read()
    with start("none left", 3) as job:
        kill_the_sender(job, hadoop)
        assert job.wait() == 1 and "gave up" in job.stderr.read()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"other replica": expected,
                                                                            "restarted": expected}

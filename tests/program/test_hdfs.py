"""Inputs on HDFS, from a mock server. tests/cluster has the real one."""
import itertools
import json
import random
import signal
import subprocess
import threading

import h5py
import pytest

from conftest import BUILD
from mock_hdfs import BLOCK_BYTES, MockHdfs

pytestmark = pytest.mark.skipif(not list((BUILD / "src").glob("libfanin-webhdfs*")), reason="needs libcurl")

QUERY = ["--by", "k", "--agg", "count", "--agg", "sum:v", "--sort"]
NOISE = random.Random(1)
TABLE = "k,v,note\n" + "".join(f'k{row % 7},{row},"{NOISE.getrandbits(300):x}\nk0,1,"\n'
                               for row in range(12_000))
ANSWER = [["k", "count", "sum_v"],
          *([f"k{k}", str(len(range(k, 12_000, 7))), str(sum(range(k, 12_000, 7)))] for k in range(7))]
TOKEN = "KAAEcm9vdARyb290AIoBjS3cr3t-T0k3n_VyZXQ"
HASTY = {"FANIN_HDFS_TIMEOUT": "0.6"}


@pytest.fixture
def hdfs():
    with MockHdfs() as server:
        yield server


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "server.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                    "-nodes",
                    "-subj", "/CN=mock", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", path, "-out",
                    path],
                   check=True, capture_output=True)
    return path


def without(operation):
    return lambda request: request.op == operation and request.refuse(400, "IllegalArgumentException")


def refusal(result, status=1):
    assert result.status == status and result.stdout == ""
    return result.stderr


@pytest.mark.parametrize("ranks", [None, 3])
def test_results_are_those_of_the_local_file(fanin, tmp_path, hdfs, ranks):
    (tmp_path / "t.csv").write_text(TABLE)
    url = hdfs.put("/t.csv", TABLE)
    assert fanin("groupby", url, *QUERY, "--partitions", 5, ranks=ranks).rows() == ANSWER
    words = ["--sort", "--partitions", 4]
    assert fanin("wordcount", url, *words, ranks=ranks).rows() == fanin("wordcount", "t.csv", *words).rows()


@pytest.mark.parametrize("ending", ["gz", "zst"])
def test_a_compressed_file_is_split(fanin, tmp_path, hdfs, ending):
    (tmp_path / "t.csv").write_text(TABLE)
    assert fanin("select", "t.csv", "-o", f"t.{ending}", "--partitions", 9).status == 0
    url = hdfs.put("/t", (tmp_path / f"t.{ending}").read_bytes())
    assert fanin("groupby", url, *QUERY, "--partitions", 3, "--metrics", "m.json", ranks=3).rows() == ANSWER
    assert all(rank["totals"]["input_records"]
               for rank in json.loads((tmp_path / "m.json").read_text())["ranks"])


def test_parquet_is_read_in_few_requests_and_only_where_a_filter_leads(fanin, tmp_path, hdfs):
    (tmp_path / "t.csv").write_text(TABLE)
    assert fanin("select", "t.csv", "-o", "t.parquet").status == 0
    for day in (1, 2, 3, 4):
        hdfs.put(f"/t/day={day}/part-0.parquet", (tmp_path / "t.parquet").read_bytes())
    hdfs.open_for_writing.add("/t/day=2/part-0.parquet")
    assert fanin("groupby", f"{hdfs.url}/t", *QUERY, "--where", "day==1", ranks=3).rows() == ANSWER
    hdfs.requests.clear()
    rows = fanin("select", f"{hdfs.url}/t/day=3?user.name=me").rows()
    assert rows == fanin("select", "t.parquet").rows() and len(hdfs.reads()) < 15


def test_a_long_read_takes_a_request_for_each_block(fanin, hdfs):
    url = hdfs.put("/long", "word " * 6_000_000)
    hdfs.fault = without("GET_BLOCK_LOCATIONS")
    assert fanin("wordcount", url, "--partitions", 1).rows()[1] == ["word", "6000000"]
    assert len(hdfs.reads()) < 6
    hdfs.fault = lambda request: False
    hdfs.requests.clear()
    assert fanin("wordcount", hdfs.put("/t.csv", TABLE), "--partitions", 1).status == 0
    ends = [int(read.query["offset"]) + int(read.query["length"]) for read in hdfs.reads()]
    assert [end for end in ends[1:-1] if end % BLOCK_BYTES == 0] == ends[1:-1] != []


def files_read(fanin, *inputs):
    return [row[0] for row in fanin("select", *inputs, "--columns", "file()").rows()[1:]]


@pytest.mark.parametrize("has_pages", [True, False])
def test_folders_are_listed_in_natural_order(fanin, hdfs, has_pages):
    names = ["a b+c%20&=;#?é.csv", *(f"part-{number}.csv" for number in range(12)), "sub/x=1/[x].csv"]
    for name in [*names, "_SUCCESS", ".part-0.csv.crc", "_temporary/0.csv"]:
        hdfs.put(f"/out/{name}", "k,v\na,1\n")
    hdfs.put("/out/empty", "")
    if not has_pages:
        hdfs.fault = without("LISTSTATUS_BATCH")
    urls = [f"{hdfs.url}/out/{name}" for name in names]
    assert files_read(fanin, f"{hdfs.url}//x/../out/") == urls
    assert files_read(fanin, urls[0], urls[-1]) == [urls[0], urls[-1]]


def test_globs(fanin, tmp_path, hdfs):
    for path in ["/d/day=1/a.csv", "/d/day=2/a.csv", "/d/day=2/b.csv", "/d/day=10/a.csv", "/d/.x/a.csv",
                 "/d/file"]:
        hdfs.put(path, "k,v\na,1\n")
    (tmp_path / "local.csv").write_text("k,v\na,1\n")
    for pattern, matches in [("d/*/a.csv", ["1/a", "2/a", "10/a"]), ("d/day=?", ["1/a", "2/a", "2/b"]),
                             ("?/day={2,10}/[!b].{csv,tsv}?user.name=me", ["2/a", "10/a"]),
                             ("d/?ay=1/*", ["1/a"])]:
        assert files_read(fanin, f"{hdfs.url}/{pattern}", "local.csv") == [
            *(f"{hdfs.url}/d/day={match}.csv" for match in matches), "local.csv"]


def test_names_that_lead_nowhere_are_refused(fanin, hdfs):
    url = hdfs.put("/d/t.csv", TABLE)
    hdfs.put("/none/_SUCCESS", "")
    for inputs, message in [([f"{hdfs.url}/d/u.csv"], "No such file"),
                            ([f"{hdfs.url}/d/*.tsv"], "no file matches"),
                            ([f"{hdfs.url}/d/t%2Ecsv"], "without % escapes"),
                            ([f"{hdfs.url}/none"], "holds no files"),
                            ([url, f"{hdfs.url}/d"], "named twice")]:
        assert message in refusal(fanin("groupby", *inputs, *QUERY))


def test_other_urls_get_the_right_form(fanin, hdfs):
    server = hdfs.url.partition("://")[2]
    for url, message in [(f"hdfs://{server}/d/t.csv", "write webhdfs://127.0.0.1:9870/d/t.csv"),
                         ("hdfs:///t.csv", "write webhdfs://NAMENODE:9870/t.csv"),
                         (f"https://{server}/webhdfs/v1/t.csv?op=OPEN", f"write swebhdfs://{server}/t.csv"),
                         (f"s3://{server}/t.csv", "the only URLs"),
                         ("webhdfs:///t.csv", "must name the name node"),
                         (f"{hdfs.url}/t.csv?op=OPEN", "only parameters"),
                         (f"webhdfs://me:secret@{server}/t.csv", "takes no password")]:
        said = refusal(fanin("wordcount", url), 2)
        assert message in said and "secret" not in said
    assert not hdfs.requests


def test_hdf5_and_outputs_are_refused(fanin, tmp_path, hdfs):
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file["v"] = [1]
    assert "hdfs dfs -get" in refusal(fanin("select", hdfs.put("/t.h5", (tmp_path / "t.h5").read_bytes())))
    url = hdfs.put("/t.csv", TABLE)
    for option in ["-o", "--checkpoint", "--metrics", "--bad-rows"]:
        said = refusal(fanin("groupby", url, *QUERY, option, f"{hdfs.url}/out?delegation={TOKEN}"), 2)
        assert "must be on a mounted file system" in said and TOKEN not in said
    assert [path.name for path in tmp_path.iterdir()] == ["t.h5"]


def cut(request, length):
    data = request.range()
    return request.send(200, data[:len(data) // 2], length=length)


PASSING_FAULTS = {
    "broken": lambda request: request.at_data_node and cut(request, len(request.range())),
    "short": lambda request: request.at_data_node and cut(request, None),
    "short without a length": lambda request: request.at_data_node and cut(request, False),
    "busy": lambda request: request.send(503, b"try later"),
    "no block": lambda request: request.at_data_node
    and request.refuse(403, "IOException", "Could not obtain block"),
    "hung up": lambda request: setattr(request, "close_connection", True) or True,
    "half of the JSON": lambda request: request.op != "OPEN"
    and request.send(200, b'{"FileStatus":{', length=False),
}


@pytest.mark.parametrize("name", PASSING_FAULTS)
def test_passing_faults_are_retried(fanin, hdfs, name):
    url = hdfs.put("/t.csv", TABLE)
    chance, faults = random.Random(3), []

    def fault(request):
        faults.append(len(faults) < 60 and chance.random() < 0.25 and PASSING_FAULTS[name](request))
        return faults[-1]
    hdfs.fault = fault
    assert fanin("groupby", url, *QUERY).rows() == ANSWER and any(faults)


@pytest.mark.parametrize("way", ["dead", "silent"])
def test_another_replica_stands_in(fanin, hdfs, way):
    url = hdfs.put("/t.csv", TABLE)
    if way == "dead":
        hdfs.data_nodes[0].stop()
    hdfs.fault = lambda request: request.server is hdfs.data_nodes[0] and hdfs.stopping.wait()
    assert fanin("groupby", url, *QUERY, env={"FANIN_HDFS_TIMEOUT": "4.5"}).rows() == ANSWER


def late(request):
    return request.at_data_node and int(request.query["offset"]) >= 2 * BLOCK_BYTES


@pytest.mark.parametrize("fault, message", [
    (lambda request: late(request) and request.send(200), "gave up"),
    (lambda request: late(request) and request.server.hdfs.stopping.wait(), "silent for"),
    (lambda request: request.server.hdfs.stopping.wait(), "silent for"),
    (lambda request: request.at_data_node and request.send(200, TABLE.encode()), "more than the range"),
    (lambda request: request.at_data_node and request.send(200, TABLE.encode(), length=False),
     "more than the range"),
    (lambda request: request.send(200, b"<html>Log in</html>"), "does not answer as WebHDFS does"),
    (lambda request: request.send(401), "delegation token"),
    (lambda request: request.refuse(403, "StandbyException"), "name the active name node"),
    (lambda request: request.send(307, headers=[("Location", request.path)]), "redirects without end"),
    (lambda request: request.send(307, headers=[("Location", "file:///nothing")]), "no web address"),
    (lambda request: late(request) and request.refuse(403, "AccessControlException", "Permission denied"),
     "denied")])
def test_lasting_faults_stop_the_job(fanin, hdfs, fault, message):
    url = hdfs.put("/t.csv", TABLE)
    hdfs.fault = fault
    said = refusal(fanin("groupby", url, *QUERY, env=HASTY))
    assert message in said and f"cannot read {url}: " in said


def test_a_wrong_port_is_soon_refused_on_all_ranks(fanin, hdfs):
    url = hdfs.put("/t.csv", TABLE)
    hdfs.name_node.stop()
    said = refusal(fanin("groupby", url, *QUERY, ranks=3, env={"FANIN_HDFS_TIMEOUT": "1000"}))
    assert said.count(f"cannot read {url}: ") == 1


def test_a_signal_ends_the_wait(fanin, hdfs):
    waiting = threading.Event()
    hdfs.fault = lambda request: waiting.set() or hdfs.stopping.wait()
    with subprocess.Popen(fanin.command("wordcount", f"{hdfs.url}/t"), stderr=subprocess.PIPE,
                          text=True) as job:
        assert waiting.wait(60)
        job.send_signal(signal.SIGTERM)
        assert "stopped by signal" in job.stderr.read() and job.wait() == 1


@pytest.mark.parametrize("change", [TABLE.replace("k1", "k2"), TABLE + "k1,1,\n", TABLE[:99], None],
                         ids=["replaced", "longer", "shorter", "removed"])
def test_a_file_that_changes_is_refused(fanin, hdfs, change):
    url = hdfs.put("/t.csv", TABLE)

    def fault(request):
        if request.op == "OPEN" and int(request.query["offset"]) >= 3 * BLOCK_BYTES:
            hdfs.put("/t.csv", change) if change else hdfs.files.pop("/t.csv")
    hdfs.fault = fault
    assert "changed while the job ran" in refusal(fanin("groupby", url, *QUERY))


def test_a_file_that_is_being_written_is_refused(fanin, hdfs):
    hdfs.put("/logs/a.csv", TABLE)
    hdfs.put("/logs/b.csv", "")
    hdfs.open_for_writing.add("/logs/b.csv")
    assert "b.csv is still open for writing" in refusal(fanin("groupby", f"{hdfs.url}/logs", *QUERY))


def test_credentials_come_from_the_url_or_the_environment(fanin, hdfs):
    url = hdfs.put("/t.csv", "k,v\na,1\n")
    both = {"HADOOP_USER_NAME": "other", "FANIN_HDFS_TOKEN": "other"}
    for given, env, sent in [(url, {"HADOOP_USER_NAME": "ann"}, ("ann", None)), (url, both, (None, "other")),
                             (url.replace("//", "//ann@"), both, ("ann", None)),
                             (f"{url}?user.name=ann&delegation=a%2Bb", both, ("ann", "a+b"))]:
        hdfs.requests.clear()
        proxy = {"http_proxy": hdfs.data_nodes[1].origin, "no_proxy": "", "NO_PROXY": ""}
        assert fanin("groupby", given, *QUERY, env={**env, **proxy}).status == 0
        assert {(one.query.get("user.name"), one.query.get("delegation")) for one in hdfs.requests} == {sent}
        assert all(one.server is not hdfs.data_nodes[1] for one in hdfs.requests)


def test_credentials_are_recorded_nowhere(fanin, tmp_path, hdfs):
    url = hdfs.put("/t.csv", "k,v\na,1\nb\n") + f"?user.name=annette&Delegation={TOKEN}"
    job = ["groupby", url, "--by", "file()", "--agg", "sum:v", "--bad-rows", "bad.csv"]
    runs = [fanin(*job, "-o", "out.h5", "--metrics", "m.json", ranks=2), fanin(*job, "-o", "out.nc"),
            fanin(*job, "--explain"), fanin("schema", url),
            fanin(*job, "--checkpoint", "saved", "-o", "/dev/full"),
            fanin(*job[:-2]), fanin("generate", url), fanin(*job, "--limit", url)]
    assert [run.status for run in runs] == [0, 0, 0, 0, 1, 1, 2, 2] and list((tmp_path / "saved").iterdir())
    with h5py.File(tmp_path / "out.h5") as file:
        assert "t.csv?user.name=***&Delegation=***" in str(file.attrs["command"])
    for record in itertools.chain(((run.stdout + run.stderr).encode() for run in runs),
                                  (path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())):
        assert TOKEN[:12].encode() not in record and b"annette" not in record
    renewed = [job[0], url.replace(TOKEN, "renewed"), *job[2:]]
    assert fanin(*renewed, "--checkpoint", "saved").rows()[1] == [f"{hdfs.url}/t.csv", "1"]


@pytest.mark.parametrize("echo", [
    lambda request: request.refuse(403, "InvalidToken", f"token {TOKEN} of annette has expired"),
    lambda request: request.refuse(403, "InvalidToken", f"{TOKEN[:20]}... for user=annette"),
    lambda request: request.send(500, b"x" * 380 + TOKEN.encode() + request.path.encode()),
    lambda request: request.at_data_node and request.send(400, f"Bad request {request.path}".encode()),
    lambda request: request.at_data_node
    and request.send(307, headers=[("Location", f"bad://{request.path}")])])
def test_an_echo_of_the_credentials_is_hidden(fanin, hdfs, echo):
    url = hdfs.put("/t.csv", TABLE)
    hdfs.fault = echo
    said = refusal(fanin("groupby", f"{url}?user.name=annette&delegation={TOKEN}", *QUERY, env=HASTY))
    assert url in said and TOKEN[:8] not in said and "annette" not in said


def test_tls_is_verified(fanin, certificate):
    with MockHdfs(certificate, certificate) as hdfs:
        url = hdfs.put("/t.csv", TABLE)
        assert "name its file in SSL_CERT_FILE" in refusal(fanin("groupby", url, *QUERY))
        trusting = {"SSL_CERT_FILE": str(certificate), "CURL_CA_BUNDLE": ""}
        assert "localhost" in refusal(fanin("groupby", url.replace("127.0.0.1", "localhost"), *QUERY,
                                            env=trusting))
        assert not hdfs.requests
        assert fanin("groupby", url, *QUERY, env=trusting, ranks=2).rows() == ANSWER


def test_no_redirect_leads_from_https_to_http(fanin, certificate):
    with MockHdfs(certificate) as hdfs:
        env = {"CURL_CA_BUNDLE": str(certificate), "FANIN_HDFS_TOKEN": TOKEN}
        assert "from https to http" in refusal(fanin("groupby", hdfs.put("/t.csv", TABLE), *QUERY, env=env))
        assert not hdfs.reads()


def test_libcurl_is_loaded_only_for_a_url(fanin, hdfs):
    for name, used in [("-", False), (hdfs.put("/t", "a"), True)]:
        assert ("libcurl" in fanin("wordcount", name, stdin="a", env={"LD_DEBUG": "files"}).stderr) == used

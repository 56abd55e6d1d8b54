"""A WebHDFS name node and two data nodes on the loopback, which misbehave on request."""
import copy
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote

PAGE = 3
BLOCK_BYTES = 300_000


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path, _, query = self.path.partition("?")
        self.file = unquote(path.removeprefix("/webhdfs/v1"))
        self.query = dict(parse_qsl(query))
        self.op = self.query["op"]
        hdfs = self.server.hdfs
        self.at_data_node = self.server is not hdfs.name_node
        hdfs.requests.append(copy.copy(self))  # One handler serves all requests of a connection.
        if not hdfs.fault(self):
            hdfs.send_range(self) if self.at_data_node else hdfs.answer(self)

    def send(self, status, body=b"", headers=(), length=None):
        """With a `length` above the body's, the connection breaks. With False, only its end ends the body."""
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        if length is not False:
            self.send_header("Content-Length", len(body) if length is None else length)
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = length is not None
        return True

    def refuse(self, status, exception, message=""):
        return self.send(status, {"RemoteException": {"exception": exception, "message": message}})

    def range(self):
        offset = int(self.query["offset"])
        return self.server.hdfs.files[self.file][offset:offset + int(self.query["length"])]

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, hdfs, certificate):
        super().__init__(("127.0.0.1", 0), Request)
        self.hdfs = hdfs
        self.port = self.server_address[1]
        self.origin = f"http{'s' if certificate else ''}://127.0.0.1:{self.port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients may leave at any time."""

    def stop(self):
        self.shutdown()
        self.server_close()


class MockHdfs:
    """`fault(request)` is called first, and returns true if it has answered."""

    def __init__(self, certificate=None, data_node_certificate=None):
        self.files = {}
        self.times = {}
        self.open_for_writing = set()
        self.requests = []
        self.fault = lambda request: False
        self.stopping = threading.Event()
        self.name_node = Server(self, certificate)
        self.data_nodes = [Server(self, data_node_certificate) for _ in range(2)]
        self.url = f"{'s' if certificate else ''}webhdfs://127.0.0.1:{self.name_node.port}"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stopping.set()
        for server in [self.name_node, *self.data_nodes]:
            server.stop()

    def put(self, path, data):
        self.files[path] = data if isinstance(data, bytes) else data.encode()
        self.times[path] = self.times.get(path, 10 ** 12) + 1
        return self.url + path

    def reads(self):
        return [request for request in self.requests if request.at_data_node]

    def children(self, folder):
        prefix = folder.rstrip("/") + "/"
        return sorted({path[len(prefix):].partition("/")[0] for path in self.files
                       if path.startswith(prefix)})

    def status(self, path, name=""):
        if path not in self.files:
            return {"type": "DIRECTORY", "pathSuffix": name, "length": 0}
        return {"type": "FILE", "pathSuffix": name, "length": len(self.files[path]), "blockSize": BLOCK_BYTES,
                "modificationTime": self.times[path], "fileId": 1 + list(self.times).index(path)}

    def blocks(self, path):
        nodes = [{"hostName": "node", "ipAddr": "127.0.0.1", "infoPort": node.port, "xferPort": number}
                 for number, node in enumerate(self.data_nodes)]
        size = len(self.files[path])
        blocks = [{"startOffset": start, "block": {"numBytes": min(BLOCK_BYTES, size - start)},
                   "locations": nodes}
                  for start in range(0, size, BLOCK_BYTES)]
        return {"isUnderConstruction": path in self.open_for_writing, "locatedBlocks": blocks}

    def answer(self, request):
        path = request.file
        if path not in self.files and not self.children(path):
            return request.refuse(404, "FileNotFoundException", f"File does not exist: {path}")
        if request.op == "GETFILESTATUS":
            return request.send(200, {"FileStatus": self.status(path)})
        if request.op == "GET_BLOCK_LOCATIONS":
            return request.send(200, {"LocatedBlocks": self.blocks(path)})
        if request.op == "OPEN":
            excluded = request.query.get("excludedatanodes", "").split(",")
            node = next(node for number, node in enumerate(self.data_nodes)
                        if f"127.0.0.1:{number}" not in excluded)
            return request.send(307, headers=[("Location", node.origin + request.path)])
        entries = [self.status(f"{path.rstrip('/')}/{name}", name) for name in self.children(path)
                   if name > request.query.get("startAfter", "")]
        if request.op == "LISTSTATUS":
            return request.send(200, {"FileStatuses": {"FileStatus": entries}})
        page = {"partialListing": {"FileStatuses": {"FileStatus": entries[:PAGE]}},
                "remainingEntries": len(entries[PAGE:])}
        return request.send(200, {"DirectoryListing": page})

    def send_range(self, request):
        request.send(200, request.range())

"""A throw-away HDFS, for use under the script `hdfs`. Each block is on both of its data nodes."""
import http.client
import json
import os
import subprocess
import time
from urllib.parse import quote, urlsplit

NAME_NODE = "127.0.0.1:19070"
BLOCK_BYTES = 1 << 20


def request(method, authority, target, body=None):
    connection = http.client.HTTPConnection(authority, timeout=60)
    try:
        connection.request(method, target, body)
        response = connection.getresponse()
        return response.status, response.getheader("Location"), response.read()
    finally:
        connection.close()


class Hadoop:
    def __init__(self, folder):
        self.folder = folder
        self.servers = []
        self.data_nodes = {}
        for app in ("hdfs", "datanode", "static"):
            (folder / "webapps" / app / "WEB-INF").mkdir(parents=True)
            (folder / "webapps" / app / "WEB-INF/web.xml").write_text(
                '<web-app version="2.4" xmlns="http://java.sun.com/xml/ns/j2ee"></web-app>')
        settings = {"fs.defaultFS": "hdfs://127.0.0.1:19000", "hadoop.tmp.dir": folder / "name",
                    "dfs.replication": 2, "dfs.blocksize": BLOCK_BYTES, "dfs.webhdfs.enabled": "true",
                    "dfs.namenode.http-address": NAME_NODE, "dfs.datanode.hostname": "localhost"}
        xml = "".join(f"<property><name>{name}</name><value>{value}</value></property>"
                      for name, value in settings.items())
        for name in ("core-site.xml", "hdfs-site.xml"):
            (folder / name).write_text(f"<configuration>{xml}</configuration>")

    def java(self, main, *arguments):
        with open(self.folder / "log", "ab") as log:
            self.servers.append(subprocess.Popen(
                ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp",
                 f"{self.folder}:{os.environ['HADOOP_CLASSPATH']}", f"org.apache.hadoop.hdfs.server.{main}",
                 *arguments], stdout=log, stderr=log))
        return self.servers[-1]

    def start(self):
        assert self.java("namenode.NameNode", "-format", "-force").wait() == 0, self.log()
        self.java("namenode.NameNode")
        for node in (1, 2):
            self.start_data_node(node)
        deadline = time.monotonic() + 300
        while self.live_data_nodes() < 2:
            assert time.monotonic() < deadline, self.log()
            time.sleep(0.3)

    @staticmethod
    def http_port(node):
        return 19075 + 100 * node

    def start_data_node(self, node):
        ports = {"address": 19010 + 100 * node, "ipc.address": 19020 + 100 * node,
                 "http.address": self.http_port(node)}
        self.data_nodes[node] = self.java(
            "datanode.DataNode", f"-Ddfs.datanode.data.dir={self.folder}/data{node}",
            *(f"-Ddfs.datanode.{name}=127.0.0.1:{port}" for name, port in ports.items()))

    def live_data_nodes(self):
        try:
            body = request("GET", NAME_NODE, "/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState")[2]
            return json.loads(body)["beans"][0]["NumLiveDataNodes"]
        except (OSError, ValueError, IndexError):
            return 0

    def log(self):
        return (self.folder / "log").read_text()[-3000:]

    def stop(self):
        for server in self.servers:
            server.kill()
            server.wait()

    def call(self, method, path, operation, body=None):
        """Follows the redirect to a data node, if there is one."""
        status, location, answer = request(method, NAME_NODE,
                                           f"/webhdfs/v1{quote(path)}?user.name=root&op={operation}")
        if location:
            url = urlsplit(location)
            status, _, answer = request(method, url.netloc, f"{url.path}?{url.query}", body)
        assert status < 300, answer
        return answer

    def put(self, path, data, options=""):
        self.call("PUT", path, f"CREATE&overwrite=true{options}", data)
        return f"webhdfs://{NAME_NODE}{path}"

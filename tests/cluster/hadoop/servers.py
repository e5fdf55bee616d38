"""Hadoop's own daemons and MinIO, each listening on the loopback address alone."""

import socket
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from xml.sax.saxutils import escape

import psutil

from tests.cluster.support import BRIEF_JVM, CHECKOUT, start_process, wait_until

FETCHED = CHECKOUT / ".hadoop"
HOST = "127.0.0.1"
ANY_PORT = f"{HOST}:0"
S3_KEY, S3_SECRET, S3_REGION = "headweight", "only-for-this-test", "us-east-1"
LOGGING = """
log4j.rootLogger=INFO,err
log4j.appender.err=org.apache.log4j.ConsoleAppender
log4j.appender.err.target=System.err
log4j.appender.err.layout=org.apache.log4j.PatternLayout
log4j.appender.err.layout.ConversionPattern=%d %p %c{1}: %m%n
"""
_held = ExitStack()


@cache
def reserve_address(name):
    """A port for this server. It stays bound, but never listens, so that nothing else is given it meanwhile."""
    holder = _held.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((HOST, 0))
    return f"{HOST}:{holder.getsockname()[1]}"


def write_settings(directory):
    """What HADOOP_CONF_DIR holds, for the daemons and for their clients."""
    manager = ("address", "scheduler.address", "resource-tracker.address", "admin.address", "webapp.address")
    sites = {
        "core": {
            "fs.defaultFS": f"hdfs://{reserve_address('namenode')}",
            "hadoop.tmp.dir": directory / "data",
            # With an endpoint, a region and fixed keys, S3A has no reason to ask any other host.
            "fs.s3a.endpoint": f"http://{reserve_address('minio')}",
            "fs.s3a.endpoint.region": S3_REGION,
            "fs.s3a.path.style.access": "true",
            "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
            "fs.s3a.access.key": S3_KEY,
            "fs.s3a.secret.key": S3_SECRET,
        },
        "hdfs": {
            "dfs.replication": 1,
            "dfs.namenode.http-address": ANY_PORT,
            "dfs.datanode.hostname": "localhost",
            **{f"dfs.datanode.{name}": ANY_PORT for name in ("address", "ipc.address", "http.address")},
        },
        "yarn": {
            **{f"yarn.resourcemanager.{name}": reserve_address(name) for name in manager},
            **{
                f"yarn.nodemanager.{name}": reserve_address(f"node.{name}") for name in ("localizer.address", "address")
            },
            "yarn.nodemanager.webapp.address": ANY_PORT,
            "yarn.nodemanager.log-dirs": directory / "containers",
            "yarn.nodemanager.env-whitelist": "JAVA_HOME,PATH,SPARK_LOCAL_IP,AWS_EC2_METADATA_DISABLED",
            "yarn.nodemanager.admin-env": f"NUMBA_CACHE_DIR={directory}/compiled",
            "yarn.nodemanager.disk-health-checker.enable": "false",
            "yarn.nodemanager.vmem-check-enabled": "false",
            # Room for the executors that the manual asks for, whatever this machine has.
            "yarn.nodemanager.resource.memory-mb": 65536,
            "yarn.scheduler.maximum-allocation-mb": 65536,
            "yarn.scheduler.capacity.root.queues": "default",
            "yarn.scheduler.capacity.root.default.capacity": 100,
        },
    }
    (conf := directory / "conf").mkdir()
    for site, values in sites.items():
        rows = (f"<property><name>{k}</name><value>{escape(str(v))}</value></property>\n" for k, v in values.items())
        (conf / f"{site}-site.xml").write_text(f"<configuration>\n{''.join(rows)}</configuration>\n")
    (conf / "log4j.properties").write_text(LOGGING)
    return conf


@contextmanager
def start_hdfs(directory):
    with _start_daemon(directory, "hdfs.server.namenode.NameNode", "-format") as formatting:
        formatting.assert_success()
    with (
        _start_daemon(directory, "hdfs.server.namenode.NameNode") as names,
        _start_daemon(directory, "hdfs.server.datanode.DataNode") as data,
    ):
        _wait_for_line(names, "processing time", data)  # Of the first block report.
        yield


@contextmanager
def start_yarn(directory):
    with (
        _start_daemon(directory, "yarn.server.resourcemanager.ResourceManager") as manager,
        _start_daemon(directory, "yarn.server.nodemanager.NodeManager") as node,
    ):
        try:
            _wait_for_line(node, "Registered with ResourceManager", manager)
            yield
        finally:  # Containers have process sessions of their own.
            with suppress(psutil.NoSuchProcess):
                for process in psutil.Process(node.pid).children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        process.kill()


@contextmanager
def start_minio(directory):
    environment = {
        "HOME": str(directory),
        "MINIO_ROOT_USER": S3_KEY,
        "MINIO_ROOT_PASSWORD": S3_SECRET,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }
    command = [FETCHED / "minio/bin/minio", "server", "--address", reserve_address("minio"), directory / "objects"]
    with start_process(command, directory / "minio", env=environment) as server:
        _wait_for_line(server, "API:")
        yield


def _start_daemon(directory, name, *arguments):
    options = [*BRIEF_JVM.split(), "-Xmx512m", "--add-opens=java.base/java.lang=ALL-UNNAMED"]
    # Without Hadoop's native library, a node runs chmod for each file of an archive. This starts it sooner.
    options.append("-Djdk.lang.Process.launchMechanism=VFORK")
    paths = [f"-Djava.io.tmpdir={directory}", "-cp", f"{directory}/conf:{FETCHED}/servers/*"]
    command = ["java", *options, *paths, f"org.apache.hadoop.{name}", *arguments]
    return start_process(command, Path(directory, name.rpartition(".")[2] + "".join(arguments)), cwd=directory)


def _wait_for_line(server, line, *others):
    def has_printed_line():
        for process in (server, *others):
            assert process.poll() is None, process.err.read_text()[-3000:]
        return line in server.err.read_text() + server.out.read_text()

    wait_until(has_printed_line, f"{line!r} in {server.err}")

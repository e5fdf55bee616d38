"""HDFS, S3 and GCS without a JVM, through fsspec. GCS is read-only."""

import errno
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from typing import IO, Any

from headweight.base.errors import HeadweightError
from headweight.store.filesystems.base import FileInfo, FileSystem, compute_stream_crc32
from headweight.store.filesystems.object_store import publish_object
from headweight.store.paths import is_local, normalize_location

_PROTOCOLS = {"s3": "s3", "s3a": "s3", "gs": "gs", "hdfs": "hdfs"}
_COPY_BUFFER_BYTES = 2**22


class FsspecFileSystem(FileSystem):
    """Reaches any `hdfs`, `s3`, `s3a` or `gs` URI with this process's credentials.

    Args:
        get_default_uri: Returns Spark's `fs.defaultFS`, for `qualify_uri`.
    """

    def __init__(self, get_default_uri: Callable[[], str] = str) -> None:
        self._get_default_uri = get_default_uri
        self._clients: dict[tuple[str, str], Any] = {}

    def list_directory(self, directory: str) -> list[FileInfo]:
        try:
            with self._connect(directory) as (client, path):
                return list(map(_to_file_info, client.ls(path, detail=True)))
        except OSError as error:
            # After an empty listing fsspec requests the path itself, which an S3 policy for PATH/* denies.
            if isinstance(error, FileNotFoundError) or isinstance(error.__context__, FileNotFoundError):
                return []
            raise

    def get_info(self, path: str) -> FileInfo | None:
        try:
            with self._connect(path) as (client, client_path):
                return _to_file_info(client.info(client_path))
        except FileNotFoundError:
            return None
        except OSError:
            if not self.list_directory(path):  # An S3 policy for PATH/* allows only this request.
                raise
            return FileInfo(path.rpartition("/")[2], True, 0, 0)

    def read(self, path: str, max_bytes: int | None = None) -> bytes:
        with self._open(path, "rb") as file:
            return bytes(file.read() if max_bytes is None else file.read(max_bytes))

    def compute_crc32(self, path: str) -> int:
        with self._open(path, "rb") as file:
            return compute_stream_crc32(file)

    def write(self, path: str, data: bytes) -> None:
        _require_writable(path)
        with self._open(path, "wb") as file:
            file.write(data)

    def copy(self, source: str, target: str) -> None:
        with self._open(source, "rb") as source_file, self._open(target, "wb") as target_file:
            shutil.copyfileobj(source_file, target_file, _COPY_BUFFER_BYTES)

    def publish(self, staged: str, target: str) -> None:
        if _get_protocol(target) == "s3":
            publish_object(self, staged, target, partial(self._put_if_absent, self._create_boto_client(target)))
            return
        with self._connect(staged) as (client, staged_path), self._connect(target) as (_, target_path):
            client.makedirs(target_path.rpartition("/")[0], exist_ok=True)
            client.mv(staged_path, target_path, overwrite=False)

    def delete(self, path: str) -> None:
        _require_writable(path)
        with suppress(FileNotFoundError), self._connect(path) as (client, client_path):
            client.rm(client_path, recursive=True)

    def qualify_uri(self, uri: str) -> str:
        if is_local(uri) or uri.startswith("file:"):
            return uri
        uri = normalize_location(uri)
        scheme, is_hostless, path = uri.partition(":///")
        if is_hostless and (default_uri := self._get_default_uri().rstrip("/")).startswith(f"{scheme}://"):
            return f"{default_uri}/{path}"
        return uri

    def _create_boto_client(self, uri: str) -> Any:
        """pyarrow cannot send a conditional PUT. boto3 can, and finds the same credentials."""
        import boto3

        with self._connect(uri) as (client, _):
            return boto3.Session().client("s3", region_name=client.fs.region or None)

    def _put_if_absent(self, boto_client: Any, uri: str, data: bytes) -> None:
        from botocore.exceptions import BotoCoreError, ClientError

        bucket, _, key = uri.partition("://")[2].partition("/")
        try:
            boto_client.put_object(Bucket=bucket, Key=key, Body=data, IfNoneMatch="*")
        except (BotoCoreError, ClientError) as error:
            raise (FileExistsError if "(PreconditionFailed)" in str(error) else OSError)(str(error)) from error

    @contextmanager
    def _open(self, uri: str, mode: str) -> Iterator[IO[bytes]]:
        with self._connect(uri) as (client, path), client.open(path, mode) as file:
            yield file

    @contextmanager
    def _connect(self, uri: str) -> Iterator[tuple[Any, str]]:
        """Yield the fsspec client for `uri` and the path within it, and convert the client's errors to `OSError`."""
        protocol = _get_protocol(uri)
        host, slash, path = ("", "", uri) if is_local(uri) else uri.partition("://")[2].partition("/")
        try:
            if (protocol, host) not in self._clients:
                self._clients[protocol, host] = _create_client(protocol, host)
            yield self._clients[protocol, host], (slash + path or "/") if protocol == "hdfs" else host + slash + path
        except RuntimeError as error:
            if "All DataNodes failed" in str(error):
                raise OSError(errno.EIO, "no DataNode has an intact replica") from error
            raise OSError(str(error)) from error


def is_readable_without_spark(location: str) -> bool:
    """Return whether `location` is local, or has a scheme that `FsspecFileSystem` supports."""
    return is_local(location) or location.partition(":")[0] in (*_PROTOCOLS, "file")


def require_supported_scheme(location: str) -> None:
    """Raise `HeadweightError` if only Hadoop has a client for the scheme of `location`."""
    if not is_readable_without_spark(location):
        raise HeadweightError(
            f"{location} can be reached only through Spark, in a classic session: give the location behind it "
            "(local, s3, s3a, gs or hdfs), or use Store(location, HadoopFiles(spark))"
        )


def _get_protocol(uri: str) -> str:
    require_supported_scheme(uri)
    return _PROTOCOLS.get(uri.partition(":")[0], "file")


def _require_writable(uri: str) -> None:
    """Raise before a run's work, and not at its commit, if `publish` would be impossible at `uri`."""
    if _get_protocol(uri) == "gs":
        raise HeadweightError(
            f"{uri} can be changed only through Spark, in a classic session: use Store(location, HadoopFiles(spark))"
        )
    if _get_protocol(uri) == "s3" and find_spec("boto3") is None:
        raise HeadweightError(f"changing {uri} without a JVM needs boto3, from headweight's [connect] extra")


def _create_client(protocol: str, host: str) -> Any:
    if protocol == "file":
        import fsspec

        return fsspec.filesystem("file", auto_mkdir=True)
    if protocol == "hdfs":
        return _create_hdfs_client(host)
    import pyarrow.fs
    from fsspec.implementations.arrow import ArrowFSWrapper

    try:
        return ArrowFSWrapper(pyarrow.fs.FileSystem.from_uri(f"{protocol}://{host}")[0], skip_instance_cache=True)
    except ValueError as error:
        raise OSError(str(error)) from error


def _create_hdfs_client(host: str) -> Any:
    """Use hdfs-native, since pyarrow's client needs Hadoop's jars, a JVM and libhdfs."""
    if find_spec("hdfs_native") is None:
        raise HeadweightError(f"reaching hdfs://{host} needs headweight's [hdfs] extra (pip install hdfs-native)")
    from hdfs_native.fsspec import HdfsFileSystem

    class LiteralPathFileSystem(HdfsFileSystem):
        @classmethod
        def _strip_protocol(cls, path: str) -> str:
            return path  # The base class parses a URL, and so cuts a path at # or ?.

    try:
        return LiteralPathFileSystem(host or None, skip_instance_cache=True)
    except RuntimeError as error:
        raise OSError(f"{error}" if host else f"hdfs:/// takes its host from HADOOP_CONF_DIR ({error})") from error


def _to_file_info(details: dict[str, Any]) -> FileInfo:
    modified = details["mtime"].timestamp() if details.get("mtime") else details.get("modification_time", 0) / 1e3
    return FileInfo(details["name"].rpartition("/")[2], details["type"] == "directory", details["size"] or 0, modified)

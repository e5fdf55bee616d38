"""The store's `FileSystem` on any Hadoop file system, through Spark's JVM."""

import errno
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial, wraps
from typing import Any, TypeVar, cast

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from headweight.store.filesystems import FileSystem, LocalFileSystem
from headweight.store.filesystems.base import FileInfo, get_first_line
from headweight.store.filesystems.object_store import publish_exclusively, publish_object
from headweight.store.paths import is_local

# On these a rename is a check followed by a copy, but a new object appears atomically.
OBJECT_STORES = frozenset({"s3", "s3a", "s3n", "gs", "oss", "cos", "cosn", "obs"})
# On these a rename is atomic, and fails if its target exists.
_ATOMIC_RENAME_SCHEMES = frozenset({"hdfs", "webhdfs", "swebhdfs"})
_CONDITIONAL_CREATE = "fs.option.create.conditional.overwrite"
_ERROR_NUMBERS = {
    "java.io.FileNotFoundException": errno.ENOENT,
    "org.apache.hadoop.fs.FileAlreadyExistsException": errno.EEXIST,
    "org.apache.hadoop.fs.s3a.RemoteFileChangedException": errno.EEXIST,  # 412 Precondition Failed
    "org.apache.hadoop.fs.ChecksumException": errno.EIO,
    "org.apache.hadoop.hdfs.BlockMissingException": errno.EIO,
}

_Method = TypeVar("_Method", bound=Callable[..., Any])


def _delegate_local_paths(method: _Method) -> _Method:
    """Call the method of `LocalFileSystem` instead if the first argument is on a local disk."""

    @wraps(method)
    def call(self: "HadoopFiles", path: str, *arguments: Any, **keywords: Any) -> Any:
        if local_path := self._get_local_path(path):
            return getattr(LocalFileSystem(), method.__name__)(local_path, *arguments, **keywords)
        return method(self, path, *arguments, **keywords)

    return cast("_Method", call)


class HadoopFiles(FileSystem):
    """Reaches every location that `spark`, a classic session, can reach, with that session's Hadoop settings.

    Files on a local disk, even behind a viewfs mount, are left to `LocalFileSystem`: Hadoop's local rename replaces its
    target, and its `.crc` files do not change atomically with the files that they describe.
    """

    def __init__(self, spark: SparkSession) -> None:
        self._jvm: Any = spark.sparkContext._jvm
        self._hadoop: Any = self._jvm.org.apache.hadoop  # type: ignore[union-attr]
        self._path_class = self._hadoop.fs.Path
        self._conf = spark._jsparkSession.sessionState().newHadoopConf()
        self._mount_targets: dict[str, str] = {}

    @_delegate_local_paths
    def list_directory(self, directory: str) -> list[FileInfo]:
        with suppress(FileNotFoundError), self._open_path(directory) as (system, path):
            return list(map(_to_file_info, system.listStatus(path)))
        return []

    @_delegate_local_paths
    def get_info(self, path: str) -> FileInfo | None:
        with suppress(FileNotFoundError), self._open_path(path) as (system, file):
            return _to_file_info(system.getFileStatus(file))
        return None

    @_delegate_local_paths
    def read(self, path: str, max_bytes: int | None = None) -> bytes:
        with self._open_path(path) as (system, file), closing(system.open(file)) as stream:
            return bytes(stream.readAllBytes() if max_bytes is None else stream.readNBytes(max_bytes))

    @_delegate_local_paths
    def compute_crc32(self, path: str) -> int:
        """The JVM computes it, since py4j transfers bytes slowly."""
        with self._open_path(path) as (system, file):
            checksum = self._jvm.java.util.zip.CRC32()
            with closing(self._jvm.java.util.zip.CheckedInputStream(system.open(file), checksum)) as stream:
                self._hadoop.io.IOUtils.copyBytes(stream, self._hadoop.io.IOUtils.NullOutputStream(), 2**20)
            return int(checksum.getValue())

    @_delegate_local_paths
    def write(self, path: str, data: bytes) -> None:
        with self._open_path(path) as (system, file):
            _write_and_close(system.create(file, True), data)

    def copy(self, source: str, target: str) -> None:
        with self._open_path(source) as java_source, self._open_path(target) as java_target:
            self._hadoop.fs.FileUtil.copy(*java_source, *java_target, False, self._conf)

    def publish(self, staged: str, target: str) -> None:
        if (local_staged := self._get_local_path(staged)) and (local_target := self._get_local_path(target)):
            return LocalFileSystem().publish(local_staged, local_target)
        resolved_target = self._resolve_mount(target)
        scheme = resolved_target.partition(":")[0]
        if scheme in _ATOMIC_RENAME_SCHEMES:
            return self._rename(staged, target)
        if scheme not in OBJECT_STORES:
            return publish_exclusively(self, staged, target, partial(self._rename, staged, target))
        with self._open_path(resolved_target) as (system, file):
            is_conditional = scheme == "gs" or system.hasPathCapability(file, _CONDITIONAL_CREATE)
        put_if_absent = self._put_if_absent if is_conditional else None
        return publish_object(self, self._resolve_mount(staged), resolved_target, put_if_absent)

    @_delegate_local_paths
    def delete(self, path: str) -> None:
        with suppress(FileNotFoundError), self._open_path(path) as (system, file):
            system.delete(file, True)

    @_delegate_local_paths
    def sync(self, path: str) -> None:
        pass

    def qualify_uri(self, uri: str) -> str:
        with self._open_path(uri) as (system, path):
            return str(system.makeQualified(path).toString())

    def _rename(self, source: str, target: str) -> None:
        with self._open_path(target) as (system, file):
            system.mkdirs(file.getParent())
            system.rename(self._path_class(source), file)

    def _put_if_absent(self, path: str, data: bytes) -> None:
        with self._open_path(path) as (system, file):
            builder = system.createFile(file).recursive()
            if path.startswith("gs:"):  # This connector sends a precondition with every create without overwrite.
                builder = builder.overwrite(False)
            else:  # Without `overwrite`, the client would look for the object itself, and the probe would test nothing.
                builder = builder.overwrite(True).opt(_CONDITIONAL_CREATE, "true")
            _write_and_close(builder.build(), data)

    def _get_local_path(self, path: str) -> str | None:
        """Return the path on the local disk behind `path`, or None if it is remote."""
        if is_local(path):
            return path
        scheme, _, rest = self._resolve_mount(path).partition(":")
        return rest.removeprefix("//") if scheme == "file" else None

    def _resolve_mount(self, path: str) -> str:
        """Return the URI behind a viewfs path. Hadoop resolves only what exists, so this starts from an ancestor."""
        if not path.startswith("viewfs:"):
            return path
        for known, target in self._mount_targets.copy().items():  # A copy, since other threads add to it.
            if f"{path}/".startswith(f"{known}/"):
                return target + path.removeprefix(known)
        with self._open_path(path) as (system, ancestor):
            suffix = ""
            while not ancestor.isRoot():
                with suppress(FileNotFoundError), _translate_errors():
                    resolved = system.resolvePath(ancestor).toString().rstrip("/")
                    if resolved.startswith("viewfs:"):  # A directory of the mount table itself.
                        return path
                    self._mount_targets[path] = resolved + suffix
                    return self._mount_targets[path]
                ancestor, suffix = ancestor.getParent(), f"/{ancestor.getName()}{suffix}"
        return path

    @contextmanager
    def _open_path(self, uri: str) -> Iterator[tuple[Any, Any]]:
        """Yield Java's `FileSystem` and `Path` for `uri`, and convert Java's exceptions to `OSError`."""
        with _translate_errors():
            path = self._path_class(uri)
            yield path.getFileSystem(self._conf), path


def _to_file_info(status: Any) -> FileInfo:
    return FileInfo(
        status.getPath().getName(), status.isDirectory(), status.getLen(), status.getModificationTime() / 1e3
    )


def _write_and_close(stream: Any, data: bytes) -> None:
    # No `finally`: closing after a failed write would publish part of an object.
    stream.write(data)
    stream.close()


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        cause = get_first_line(error.java_exception.toString())
        number = _ERROR_NUMBERS.get(cause.partition(":")[0])
        raise (OSError(number, cause) if number else OSError(cause)) from error
    except (Py4JError, PySparkException) as error:
        raise OSError(get_first_line(error)) from error

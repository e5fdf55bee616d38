"""One file system interface, implemented for local disks and, through fsspec, for HDFS, S3 and GCS.

`headweight.spark.hadoop.HadoopFiles` implements it for every file system that a Spark session can reach.
"""

from headweight.store.filesystems.base import FileSystem
from headweight.store.filesystems.local import LocalFileSystem
from headweight.store.filesystems.remote import FsspecFileSystem, require_supported_scheme
from headweight.store.paths import is_local

__all__ = ["FileSystem", "FsspecFileSystem", "LocalFileSystem", "open_filesystem"]


def open_filesystem(location: str) -> FileSystem:
    """Return the file system that reaches the normalized `location` without Spark.

    Raises:
        HeadweightError: Only Hadoop has a client for the scheme of `location`.
    """
    if is_local(location):
        return LocalFileSystem()
    require_supported_scheme(location)
    return FsspecFileSystem()

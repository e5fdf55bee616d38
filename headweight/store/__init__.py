"""The versioned Parquet store: reading, commit, rollback and clean-up. See docs/store.md."""

from headweight.store.filesystems import FileSystem, LocalFileSystem
from headweight.store.manifest import DataFile, Manifest
from headweight.store.paths import spark_path
from headweight.store.run import Run
from headweight.store.versions import Store
from headweight.tables import PUBLIC_TABLES

__all__ = ["PUBLIC_TABLES", "DataFile", "FileSystem", "LocalFileSystem", "Manifest", "Run", "Store", "spark_path"]

"""Serializes record batches as Arrow IPC, to pass them between processes or through Spark as one value."""

import pyarrow as pa


def pack_batch(batch: pa.RecordBatch, compression: str | None = None) -> bytes:
    """Return `batch` as an Arrow IPC stream, optionally compressed with `zstd` or `lz4`."""
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)
    with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
        writer.write_batch(batch)
    return bytes(sink.getvalue())


def unpack_batch(packed: bytes | pa.Buffer, columns: list[int] | None = None) -> pa.RecordBatch:
    """Return the batch that `pack_batch` serialized. With `columns`, only the columns at those indices are decoded."""
    options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=columns)
    return pa.ipc.open_stream(packed, options=options).read_next_batch()

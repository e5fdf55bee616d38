"""A command that takes the routes of a large store on a cluster, and whose driver may compute no checksum."""

from headweight.cli.main import main
from headweight.spark import hadoop
from headweight.spark.io import checksums
from headweight.spark.stages import removal

checksums._MIN_JOB_BYTES = 1
checksums.has_local_executors = lambda spark: False
removal._is_worth_searching = lambda *_: True
hadoop.HadoopFiles.compute_crc32 = None
main()

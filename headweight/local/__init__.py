"""Local mode: runs the stages in this process and its workers, on all cores, with no JVM."""

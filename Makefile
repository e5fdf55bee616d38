# Every target sets up what it needs, in .venv*/ and .java/. Only Python 3.11+ has to be there.
PYTHON ?= python3
VENV := .venv
VENV35 := .venv-spark35
SPARK35 := pyspark==3.5.10
UV := $(VENV)/bin/uv
# The kernels are compiled as the package is built, and load only under the same numba.
INSTALL := $(UV) pip install --quiet --compile-bytecode --build-constraints conf/pins/dev.txt
COMPILE := $(UV) pip compile --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command "make pins"
WITH_JAVA := .ci/with-java
ARCHIVE := dist/env.tar.gz
SHIPPED := $(shell find headweight jobs conf -name __pycache__ -prune -o -type f -print)
CLUSTER_VENV := $(if $(filter 3.5,$(SPARK)),$(VENV35),$(VENV))
# The servers' release of Hadoop, and the one inside each pinned Spark, which hadoop-aws must match.
HADOOP := 3.5.0
SPARK_HADOOP := $(if $(filter 3.5,$(SPARK)),3.3.4,3.5.0)
MINIO := minio-server=2025.01.20.14.49.07

.PHONY: help setup demo test lint test-slow test-browser test-spark test-spark35 test-floors test-cluster test-kills test-failures test-connect test-hdfs test-s3 test-hadoop reference dist models peers pins FORCE

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

setup: $(VENV)/.installed ## Install the pinned development versions, and Java if there is none
	@$(WITH_JAVA) true

demo: setup ## Run the Spark job on the bundled sample
	$(WITH_JAVA) $(VENV)/bin/headweight demo

test: setup lint ## Run the checks and the tests
	$(WITH_JAVA) $(VENV)/bin/pytest -n 2 --dist loadfile

lint: $(VENV)/.installed ## Check style, types and the direction of imports
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports --no-cache

test-slow: $(VENV)/.installed ## Run the Spark tests that `make test` leaves out
	$(WITH_JAVA) $(VENV)/bin/pytest -m "spark and slow and not cluster"

test-browser: $(VENV)/.installed ## Run the slow browser tests, which need chromium, firefox-esr, nginx and openssl
	$(VENV)/bin/pytest -m slow tests/browser

test-spark: $(VENV)/.installed ## Run the Spark tests, the slow ones too
	$(WITH_JAVA) $(VENV)/bin/pytest -m "spark and not cluster"

test-spark35: $(VENV35)/.installed ## The same on Spark 3.5 (ONLY=FILES for some)
	$(WITH_JAVA) $(VENV35)/bin/pytest -m "spark and not cluster" $(ONLY)

test-floors: | $(UV) ## Run the tests with the oldest versions that pyproject.toml allows (ONLY=FILES for some)
	$(WITH_JAVA) .ci/floors $(UV) $(ONLY)

test-cluster: $(CLUSTER_VENV)/.installed $(ARCHIVE) ## Run the jobs on a standalone cluster on 127.0.0.1 (SPARK=3.5 for that version)
	$(WITH_JAVA) $(CLUSTER_VENV)/bin/pytest -m cluster tests/cluster/standalone

test-kills: $(CLUSTER_VENV)/.installed ## Kill the driver at every stage of a refresh: a part of test-failures
	$(WITH_JAVA) $(CLUSTER_VENV)/bin/pytest -m cluster tests/cluster/failures/test_kills.py

test-failures: $(CLUSTER_VENV)/.installed ## Kill the driver, fill the disk, race two runs, and simulate 30 nights
	$(WITH_JAVA) $(CLUSTER_VENV)/bin/pytest -m cluster -rsP tests/cluster/failures

test-connect: $(VENV)/.installed ## Run the Spark tests and the commands against a Spark Connect server on 127.0.0.1
	$(WITH_JAVA) $(VENV)/bin/pytest --connect -m "spark and not classic and not cluster"
	$(WITH_JAVA) $(VENV)/bin/pytest -m cluster tests/cluster/connect tests/spark/test_connect.py

test-hdfs: $(CLUSTER_VENV)/.installed .hadoop/servers ## Build a store on HDFS and read it: the short part of test-hadoop
	$(WITH_JAVA) $(CLUSTER_VENV)/bin/pytest -m cluster tests/cluster/hadoop/test_stores.py -k "hdfs and (a_build or no_store)"

test-s3: $(CLUSTER_VENV)/.installed .hadoop/s3a-$(SPARK_HADOOP) .hadoop/minio ## Build a store on MinIO, kill its driver and race its commits: a part of test-hadoop
	$(WITH_JAVA) $(CLUSTER_VENV)/bin/pytest -m cluster tests/cluster/hadoop/test_stores.py tests/cluster/hadoop/test_connect.py \
	    -k "if_none_match or (s3a and (a_build_gives or no_store or killed or exactly_one or literal))"

test-hadoop: $(CLUSTER_VENV)/.installed $(ARCHIVE) .hadoop/servers .hadoop/s3a-$(SPARK_HADOOP) .hadoop/minio .hadoop/delta ## Run the manual's commands on YARN, HDFS and S3, all on 127.0.0.1
	$(WITH_JAVA) $(CLUSTER_VENV)/bin/pytest -m cluster tests/cluster/hadoop

reference: $(VENV)/.installed ## Write the Python reference, from the docstrings, to build/reference/index.html
	$(VENV)/bin/python docs/build_reference.py build/reference

dist: $(ARCHIVE) ## Build what spark-submit ships to a cluster, in dist/ (EXTRAS=deep adds that extra)

models: peers ## Refit the shipped models and rewrite the accuracy tables from the corpora in DATA=DIR (STEPS=... for some)
	$(VENV)/bin/python -m training "$(or $(DATA),$(error give DATA=DIR, the directory of the corpora in docs/training.md))" $(STEPS)

peers: $(VENV)/.installed ## Install what training/ and benchmarks/ compare against
	$(INSTALL) --python $(VENV) -r conf/pins/peers.txt

pins: | $(UV) ## Rewrite conf/pins/*.txt after a dependency changes (UPGRADE=1 moves to new versions)
	$(COMPILE) $(if $(UPGRADE),--upgrade) pyproject.toml conf/pins/dev.in --extra connect --extra plot --extra serve --extra deep --extra llm -o conf/pins/dev.txt >/dev/null
	$(COMPILE) $(if $(UPGRADE),--upgrade) conf/pins/peers.in -c conf/pins/dev.txt -o conf/pins/peers.txt >/dev/null

$(UV):
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11+ is needed: make PYTHON=/path/to/it")'
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -c conf/pins/dev.txt uv

$(VENV)/.installed: pyproject.toml conf/pins/dev.txt | $(UV)
	$(INSTALL) --python $(VENV) -r conf/pins/dev.txt -e ".[spark]"
	@touch $@

$(VENV35)/.dependencies: conf/pins/dev.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python $(VENV)/bin/python $(VENV35)
	grep -Ev '^(pyspark|py4j)==' conf/pins/dev.txt | $(INSTALL) --python $(VENV35) -r - $(SPARK35)
	@touch $@

$(VENV35)/.installed: pyproject.toml $(VENV35)/.dependencies
	$(INSTALL) --python $(VENV35) $(SPARK35) -e ".[spark]"
	@touch $@

$(ARCHIVE): $(if $(EXTRAS),FORCE) .ci/dist pyproject.toml $(SHIPPED) | $(UV)
	.ci/dist $(UV)

.hadoop/servers: | $(UV)
	$(WITH_JAVA) .ci/hadoop-jars hadoop-minicluster $(HADOOP) $@

.hadoop/s3a-%:
	$(WITH_JAVA) .ci/hadoop-jars hadoop-aws $* $@

.hadoop/delta:
	$(WITH_JAVA) .ci/hadoop-jars delta-spark_2.12 3.3.2 $@ io.delta

.hadoop/minio: | $(UV)
	root=$(CURDIR) && . .ci/lib.sh && from_conda_forge $(CURDIR)/$@ $(MINIO)

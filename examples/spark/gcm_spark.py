"""Evaluates gcm metrics over many traces on Spark, and prints their merged state.

    spark-submit gcm_spark.py 'pause gc' PATHS-FILE > fleet.state && gcm merge fleet.state

PATHS-FILE has a trace's path on each line. Every worker must reach those paths and have gcm on its
PATH.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from pyspark import SparkContext

TRACES_PER_TASK = 500
BAD_INPUT = 3


def gcm(*arguments: str) -> str:
    ran = subprocess.run(["gcm", *arguments, "--format", "state"], capture_output=True, text=True)
    # With some unreadable traces there is still a state, which lists them.
    if ran.returncode not in (0, BAD_INPUT) or not ran.stdout:
        raise RuntimeError(ran.stderr)
    return ran.stdout


def evaluate(metrics: list[str], paths: list[str]) -> str:
    # Spark gives a task one core. Absolute paths cannot be taken for flags or metrics.
    return gcm("run", *metrics, *(str(Path(path).absolute()) for path in paths), "--jobs", "1")


def merge(*states: str) -> str:
    with tempfile.TemporaryDirectory() as directory:
        files = [Path(directory, f"{number}.state") for number in range(len(states))]
        for file, state in zip(files, states):
            file.write_text(state)
        return gcm("merge", *map(str, files))


def main() -> None:
    metrics = sys.argv[1].split()
    paths = [line for line in Path(sys.argv[2]).read_text().splitlines() if line]
    with SparkContext(appName="gcm") as spark:
        tasks = max(spark.defaultParallelism * 2, len(paths) // TRACES_PER_TASK)
        batches = spark.parallelize(paths, tasks).glom().filter(len)
        print(batches.map(lambda batch: evaluate(metrics, batch)).treeReduce(merge), end="")


if __name__ == "__main__":
    main()

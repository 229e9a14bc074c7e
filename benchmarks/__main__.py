"""Run benchmarks, and print their tables in Markdown. Nothing else should run on the machine meanwhile."""

import argparse
import subprocess
import sys
import warnings
from importlib import import_module
from pathlib import Path

TOPICS = (
    "selection",
    "proofs",
    "diagnosis",
    "inference",
    "batches",
    "loading",
    "money",
    "policies",
    "scaling",
    "features",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("models", type=Path, help="a folder with bnlearn/, made/, diagrams/ and published/")
parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}, or topic.table; by default all")

if __name__ == "__main__":
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    warnings.filterwarnings("error", "The Dask cluster")  # or threads would be timed in its place
    if len(arguments.topics) != 1:  # each has a process of its own, so that none inherits another's heap
        for asked in arguments.topics or TOPICS:
            subprocess.run([sys.executable, "-m", "benchmarks", arguments.models, asked], check=True)
    else:
        topic, _, only = arguments.topics[0].partition(".")
        for table in import_module(f"benchmarks.{topic}").TABLES:
            if only in ("", table.__name__):
                table(arguments.models.resolve())

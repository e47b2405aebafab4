#!/usr/bin/env python3
"""Times robocensus beside its fastest rivals, on a corpus grown from one Common Crawl robotstxt file.

Builds both sides and installs the Python rival under --work, then prints a Markdown table.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
YARDSTICK = ROOT / "benches/yardstick"
WORKLOADS = ("census", "study", "plan", "stream", "snapshot", "filter", "lookup")
DATASET = ROOT / "benches/dataset.py"
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mib: float


def run(command: Command, folder: Path) -> None:
    subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)


def timed(command: Command, work: Path) -> Timing:
    """One whole process, which does not pay for removing or flushing the output of the last."""
    shutil.rmtree(work / "out", ignore_errors=True)
    (work / "out").mkdir()
    os.sync()
    began = time.perf_counter()
    process = subprocess.Popen(command, cwd=work, stdout=subprocess.PIPE)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    if status != 0:
        sys.exit(f"{command[0]} failed")
    # A lookup is a call within a program, which times it itself.
    if process.stdout and {"check", "lookup"} & {str(word) for word in command}:
        seconds = float(process.stdout.read())
    return Timing(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def prepare(args: argparse.Namespace, work: Path) -> None:
    run(["cargo", "build", "--release", "--locked"], ROOT)
    run(["cargo", "install", "--locked", "--path", YARDSTICK, "--root", work, "--target-dir", work / "build"], ROOT)
    if not (work / "venv").exists():
        run([sys.executable, "-m", "venv", "venv"], work)
    run([work / "venv/bin/pip", "install", "--quiet", "fastwarc", "fastrobots", "protego", "numpy", ROOT], work)
    corpus: list[str | Path] = [work / "bin/yardstick", "corpus", "--template", args.warc, "--out", work]
    corpus += ["--files", str(args.files), "--seed", str(args.seed)]
    corpus += [f"--bodies={bodies}" for bodies in args.bodies]
    corpus += [f"--real-urls={args.real_urls}"] if args.real_urls else []
    shutil.rmtree(work / "warc", ignore_errors=True)
    run(corpus, Path.cwd())
    run([work / "venv/bin/python", DATASET, "make"], work)


def commands(workload: str, work: Path) -> tuple[Command, ...]:
    """Returns our command, the rival's, and perhaps one that only decompresses or copies the input."""
    ours, yardstick = ROOT / "target/release/robocensus", work / "bin/yardstick"
    warcs = sorted(f"warc/{path.name}" for path in (work / "warc").iterdir())
    if workload in ("snapshot", "lookup"):
        run([ours, "pack", *warcs, "--out", "snapshot", "--quiet"], work)
    dataset: Command = [work / "venv/bin/python", DATASET]
    if workload == "lookup":
        return [*dataset, "check"], [*dataset, "lookup"]
    if workload == "filter":
        names = subprocess.run([*dataset, "agents"], capture_output=True, text=True, check=True).stdout.strip()
        filtering = [*dataset, "filter", "--out", "out/rival"]
        options = ["--data", "dataset", "--agent", names, "--unknown", "keep", "--out", "out/results"]
        return [ours, "filter", "dump.jsonl.gz", *options], filtering, [*filtering, "--parser", "none"]
    robotstxt: Command = [yardstick, "rival", "--parser", "robotstxt"]
    rivals: dict[str, tuple[str, str, list[str], Command]] = {
        "census": ("agent.txt", "root.txt", warcs, robotstxt),
        "study": ("agents.txt", "paths.txt", warcs, [work / "venv/bin/python", YARDSTICK / "rival.py"]),
        "plan": ("agent.txt", "urls.txt", warcs, [yardstick, "rival"]),
        "stream": ("agent.txt", "root.txt", ["dump.jsonl.gz"], robotstxt),
        "snapshot": ("agent.txt", "root.txt", warcs, robotstxt),
    }
    agents, urls, dumps, rival = rivals[workload]
    asked, our_dumps = ["--agents", agents, "--urls", urls], ["snapshot"] if workload == "snapshot" else dumps
    return (
        [ours, "scan", *asked, "--out", "out/results", *our_dumps],
        [*rival, *asked, "--out", "out/rival.csv", *dumps],
        [yardstick, "floor", *dumps],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warc", type=Path, help="a Common Crawl robotstxt .warc.gz")
    parser.add_argument("--bodies", type=Path, action="append", default=[], help="a .tar.gz of more robots.txt files")
    parser.add_argument("--real-urls", type=Path, help="gzipped URLs whose paths fill the lists")
    parser.add_argument("--files", type=int, default=200, help="of 1,000 captures each")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=5, help="of each side, in turns; the median counts")
    parser.add_argument("--workload", choices=WORKLOADS, action="append")
    parser.add_argument("--work", type=Path, default=ROOT / "target/compare", help="needs 2 GB for each 200 files")
    parser.add_argument("--reuse", action="store_true", help="keep the builds and the corpus of the last run")
    args = parser.parse_args()
    work = args.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    if not args.reuse:
        prepare(args, work)
    print("| Workload | robocensus | Rival | Times faster | Input alone | Peak memory | Rival's |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for workload in args.workload or WORKLOADS:
        sides = commands(workload, work)
        rounds = [[timed(command, work) for command in sides] for _ in range(args.runs)]
        ours, rival, *floor = (statistics.median(it.seconds for it in side) for side in zip(*rounds, strict=True))
        our_peak, rival_peak = (max(timings[side].peak_mib for timings in rounds) for side in range(2))
        times = f"{ours:.2f} s | {rival:.2f} s | **{rival / ours:.2f}** | " + "".join(f"{it:.2f} s" for it in floor)
        print(f"| {workload} | {times} | {our_peak:.0f} MiB | {rival_peak:.0f} MiB |", flush=True)


if __name__ == "__main__":
    main()

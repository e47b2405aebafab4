#!/usr/bin/env python3
"""The workloads `filter` and `lookup`: a training set, and the rivals that a Python user would assemble.

Run it in a corpus folder. Needs `pip install numpy pyarrow fastrobots protego`, and this package.

`lookup` and `check` print the seconds of the rival and of `Snapshot.check`. `single` times one parse and one question.
"""

import argparse
import functools
import gzip
import itertools
import json
import multiprocessing
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import robocensus

AGENTS = ["AI2Bot", "Applebot-Extended", "Bytespider", "CCBot", "ClaudeBot", "cohere-training-data-crawler"]
AGENTS += ["Diffbot", "FacebookBot", "meta-externalagent", "Google-Extended", "GPTBot", "PanguBot"]
FILES, ROWS, WORDS = 8, 50_000, 400
bodies: dict[str, str] = {}


def make() -> None:
    """Writes dataset/: the first URLs of urls.txt, each with some 2.5 KB of words of Zipf's distribution."""
    rng = np.random.default_rng(1)
    words = np.array(
        ["".join(rng.choice(list("etaoinshrdlucmfwyp"), rng.integers(2, 9))) for _ in range(50_000)], object
    )
    Path("dataset").mkdir(exist_ok=True)
    with open("urls.txt", encoding="utf-8") as lines:
        for file in range(FILES):
            urls = [line.rstrip("\n") for line in itertools.islice(lines, ROWS)]
            texts = [" ".join(words[rng.zipf(1.15, WORDS) % len(words)]) for _ in urls]
            columns = {"text": texts, "id": np.arange(ROWS) + file * ROWS, "url": urls, "score": rng.random(ROWS)}
            pq.write_table(pa.table(columns), f"dataset/{file:03}.parquet", compression="zstd", row_group_size=1000)


def load_bodies() -> None:
    with gzip.open("dump.jsonl.gz") as lines:
        bodies.update(
            (row["url"].removesuffix("/robots.txt"), row["body"])
            for row in map(json.loads, lines)
            if row["status"] == 200
        )


def judge(parser: str) -> Callable[[str], bool]:
    """Tells whether every agent may fetch a URL. Each file is parsed once."""
    from fastrobots import Robots
    from protego import Protego

    parse: Callable[[str], Any] = Robots.parse if parser == "fastrobots" else Protego.parse
    parsed = functools.cache(lambda origin: parse(bodies[origin]) if origin in bodies else None)

    def allowed(url: str) -> bool:
        end = url.find("/", 8)
        robots = parsed(url[:end])
        if robots is None:
            return True
        if parser == "fastrobots":
            return all(robots.allowed(url[end:], agent) for agent in AGENTS)
        return all(robots.can_fetch(url, agent) for agent in AGENTS)

    return allowed


def filter_file(parser: str, out: Path, file: Path) -> None:
    table = pq.read_table(file, use_threads=False)
    if parser != "none":
        table = table.filter(list(map(judge(parser), table["url"].to_pylist())))
    pq.write_table(table, out / file.name, compression="zstd", row_group_size=1000)


def time_single_calls() -> None:
    """Prints the microseconds of one parse and of one question, over 20,000 files and a URL of each.

    A parse is timed twice, because keeping its result also costs fresh memory.
    """
    from fastrobots import Robots
    from protego import Protego

    load_bodies()
    with open("urls.txt", encoding="utf-8") as lines:
        listed = {line[: line.find("/", 8)]: line.rstrip("\n") for line in itertools.islice(lines, 500_000)}
    cases = [(bodies[origin], url, url[len(origin) :]) for origin, url in listed.items() if origin in bodies][:20_000]
    snapshot = robocensus.Snapshot("snapshot")
    by_origin = {url[: -len(path)]: Robots.parse(body) for body, url, path in cases}

    def ask_by_origin(_: object, url: str, __: str) -> object:
        end = url.find("/", 8)
        return by_origin[url[:end]].allowed(url[end:], "GPTBot")

    sides: dict[str, tuple[Callable[[str], Any], Callable[[Any, str, str], object]]] = {
        "RobotsTxt": (robocensus.RobotsTxt, lambda robots, _, path: robots.can_fetch(path, "GPTBot")),
        "fastrobots": (Robots.parse, lambda robots, _, path: robots.allowed(path, "GPTBot")),
        "Protego": (Protego.parse, lambda robots, url, _: robots.can_fetch(url, "GPTBot")),
        # These two must first find the file of the URL's origin, and have nothing to parse.
        "Snapshot": (len, lambda _, url, __: snapshot.can_fetch(url, "GPTBot")),
        "fastrobots in a dict": (len, ask_by_origin),
    }

    def timed(work: Callable[[], object]) -> float:
        return timeit.timeit(work, number=1) / len(cases) * 1e6

    def measure(parse: Callable[[str], Any], ask: Callable[[Any, str, str], object]) -> tuple[float, float, float]:
        parsed = [(parse(body), url, path) for body, url, path in cases]
        asking = min(timed(lambda: [ask(*case) for case in parsed]) for _ in range(3))
        dropping = timed(lambda: [parse(body) is None for body, _, _ in cases])
        return dropping, timed(lambda: [parse(body) for body, _, _ in cases]), asking

    rounds = [[measure(*side) for side in sides.values()] for _ in range(5)]
    for name, (dropping, keeping, asking) in zip(sides, np.median(rounds, axis=0), strict=True):
        print(f"{name}: parse {dropping:.2f} us, parse and keep {keeping:.2f} us, ask {asking:.2f} us")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("job", choices=["make", "filter", "lookup", "check", "single", "agents"])
    options.add_argument(
        "--parser", choices=["fastrobots", "protego", "none"], default="fastrobots", help="none only copies"
    )
    options.add_argument("--urls", type=int, default=2_000_000, help="how many of urls.txt to look up")
    options.add_argument("--out", type=Path)
    args = options.parse_args()
    if args.job == "make":
        return make()
    if args.job == "agents":
        return print(",".join(AGENTS))
    if args.job == "single":
        return time_single_calls()
    if args.parser != "none" and args.job != "check":
        load_bodies()
    if args.job == "filter":
        args.out.mkdir(exist_ok=True)
        with multiprocessing.get_context("fork").Pool() as pool:
            pool.map(functools.partial(filter_file, args.parser, args.out), sorted(Path("dataset").iterdir()), 1)
    else:
        with open("urls.txt", encoding="utf-8") as lines:
            urls = [line.rstrip("\n") for line in itertools.islice(lines, args.urls)]
        start = time.perf_counter()
        if args.job == "check":
            robocensus.Snapshot("snapshot").check(urls, AGENTS)
        else:
            sum(map(judge(args.parser), urls))
        print(time.perf_counter() - start)


if __name__ == "__main__":
    main()

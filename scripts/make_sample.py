#!/usr/bin/env python3
"""Writes datasets/sample: invented sites on reserved domains, which show every outcome and the common violations."""

import gzip
import io
import json
import random
import tarfile
from dataclasses import dataclass, replace
from pathlib import Path

SAMPLE = Path(__file__).resolve().parent.parent / "datasets/sample"
TODAY, LAST_YEAR = "2026-06-01T08:00:00Z", "2025-06-01T08:00:00Z"
# How likely a site that has decided to block AI crawlers is to name each.
AI_NAMES = {
    "GPTBot": 0.95,
    "CCBot": 0.8,
    "ClaudeBot": 0.75,
    "Google-Extended": 0.7,
    "Bytespider": 0.55,
    "Applebot-Extended": 0.45,
    "meta-externalagent": 0.4,
    "PerplexityBot": 0.35,
    "Amazonbot": 0.3,
    "ChatGPT-User": 0.25,
    "OAI-SearchBot": 0.1,
}
CATEGORIES = {"news": 0.6, "shop": 0.15, "blog": 0.25, "forum": 0.3}
ORDINARY = (
    "User-agent: *\nDisallow:\n",
    "User-agent: *\nDisallow:\n",
    "User-agent: *\nDisallow: /admin/\nDisallow: /search?\n",
    "User-agent: *\nDisallow: /admin/\nAllow: /admin/ajax\n",
    "User-agent: *\nCrawl-delay: 10\nDisallow: /*.pdf$\n\nUser-agent: MJ12bot\nDisallow: /\n",
    "User-agent: *\nAllow: /\n",
)
SHOP = """\
User-agent: *
Disallow: /cart
Disallow: /account/
Allow: /account/help
Crawl-delay: 2

User-agent: GPTBot
Disalow: /reviews/
Disallow: private/
Sitemap: /sitemap.xml
"""
NEWS = """\
User-agent: GPTBot
User-agent: ClaudeBot
User-agent: CCBot/2.0
User-agent: Google-Extended
Disallow: /

User-agent: *
Content-Signal: search=yes, ai-train=no
Disallow: /drafts/

Sitemap: https://news.example/sitemap.xml
"""


@dataclass(frozen=True)
class Fetch:
    url: str
    status: int = 200
    body: str = ""
    header: str = "Content-Type: text/plain"
    date: str = TODAY
    is_truncated: bool = False

    def record(self) -> bytes:
        block = f"HTTP/1.1 {self.status} -\r\n{self.header}\r\n\r\n{self.body}".encode()
        head = f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Date: {self.date}\r\nWARC-Target-URI: {self.url}\r\n"
        head += "WARC-Truncated: time\r\n" if self.is_truncated else ""
        head += f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(block)}\r\n\r\n"
        return gzip.compress(head.encode() + block + b"\r\n\r\n", mtime=0)


def robots(host: str) -> str:
    return f"https://{host}/robots.txt"


def showcase() -> list[Fetch]:
    return [
        Fetch(robots("shop.example"), body=SHOP),
        Fetch("http://shop.example/robots.txt", 301, header=f"Location: {robots('shop.example')}"),
        Fetch(robots("news.example"), body=NEWS),
        Fetch(robots("closed.example"), body="\ufeffUser-agent: *\nDisallow: /\n"),
        Fetch(robots("fused.example"), body="User-agent: *\nCrawl-delay: 5s\n\nUser-agent: BadBot\nDisallow: /\n"),
        Fetch(robots("gaps.example"), body="Disallow: /a\nUser-agent: *\n\nDisallow /old files\nDisallow: /\n"),
        Fetch(robots("empty.example"), body="# nothing to say\n"),
        Fetch(robots("app.example"), body="<!doctype html><title>App</title>", header="Content-Type: text/html"),
        Fetch(robots("missing.example"), 404),
        Fetch(robots("members.example"), 403),
        Fetch(robots("down.example"), 503),
        Fetch(robots("loop.example"), 302, header="Location: /robots.txt"),
        Fetch(robots("moved.example"), 301, header=f"Location: {robots('elsewhere.example')}"),
        Fetch(robots("slow.example"), body="User-agent: *\nDisallow: /pri", is_truncated=True),
    ]


def population() -> tuple[list[Fetch], list[Fetch], list[str]]:
    """Today's fetches, last year's, and the rows of the host list. Higher-ranked sites block more."""
    chance, today, earlier, rows = random.Random(1), [], [], []
    for number in range(1, 301):
        category = list(CATEGORIES)[int(chance.random() * len(CATEGORIES))]
        host, body, luck = (
            f"{category}{number}.example",
            ORDINARY[int(chance.random() * len(ORDINARY))],
            chance.random(),
        )
        rows.append(f"{number * 30},{host},{category}")
        if luck < 0.04:
            continue
        status = 404 if luck < 0.14 else 503 if luck < 0.17 else 200
        fetch = Fetch(robots(host if number % 3 else f"www.{host}"), status, body)
        names = "".join(f"User-agent: {name}\n" for name, odds in AI_NAMES.items() if chance.random() < odds)
        if names and chance.random() < CATEGORIES[category] * (1.5 - number / 300):
            today.append(replace(fetch, body=f"{body}\n{names}Disallow: /\n"))
        else:
            today.append(fetch)
        earlier.append(replace(today[-1] if chance.random() < 0.4 else fetch, date=LAST_YEAR))
    return today, earlier, rows


def archive(files: dict[str, str]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            tar.addfile(entry, io.BytesIO(text.encode()))
    return gzip.compress(buffer.getvalue(), mtime=0)


def documents(hosts: list[str]) -> bytes:
    """Returns a training set with a few documents of each listed host."""
    rng = random.Random(2)
    urls = [f"https://{row.split(',')[1]}/{path}" for row in hosts[::3] for path in ("story", "admin/notes")]
    rows = (
        {"text": f"Invented text {n}.", "url": url, "token_count": rng.randrange(50, 2000)}
        for n, url in enumerate(urls)
    )
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def main() -> None:
    today, earlier, hosts = population()
    probed = [
        {"url": robots("api.example"), "status": 200, "body": "User-agent: *\nDisallow: /v1/\n", "fetched_at": TODAY},
        {"url": robots("blog.example"), "status": 301, "location": robots("news.example"), "fetched_at": TODAY},
    ]
    urls = [
        "url,priority",
        "https://shop.example/products/1,9",
        "https://shop.example/cart?item=1,2",
        "http://shop.example/account/help,5",
        "https://shop.example/reviews/1,4",
        "https://news.example/2026/story,8",
        "https://news.example/drafts/story,1",
        "https://wiki.example/w/edit,3",
        "https://down.example/,7",
        "https://moved.example/page,6",
        "https://unseen.example/page,6",
        "shop.example/no-scheme,1",
    ]
    files = {
        "dumps/crawl.warc.gz": b"".join(fetch.record() for fetch in showcase() + today),
        "dumps/sites.tar.gz": archive({"wiki.example.txt": "User-agent: *\nDisallow: /w/\n", "lab.example.txt": ""}),
        "dumps/probe.jsonl.gz": gzip.compress("".join(json.dumps(row) + "\n" for row in probed).encode(), mtime=0),
        "last-year.warc.gz": b"".join(fetch.record() for fetch in earlier),
        "urls.csv": "\n".join([*urls, ""]).encode(),
        "hosts.csv": "\n".join(["rank,domain,category", *hosts, ""]).encode(),
        "documents/part-0.jsonl": documents(hosts),
        "robots.txt": SHOP.encode(),
    }
    for name, content in files.items():
        (SAMPLE / name).parent.mkdir(parents=True, exist_ok=True)
        (SAMPLE / name).write_bytes(content)


if __name__ == "__main__":
    main()

"""Small inputs as other crawlers and people write them, each with its right result."""

import base64
import csv
import hashlib
import io
import json
import random
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

CLOSED, OPEN = "User-agent: *\nDisallow: /\n", "User-agent: *\nAllow: /\n"
A, B = "https://a.example/robots.txt", "https://b.example/robots.txt"
EARLY, LATE = "2026-01-01T00:00:00Z", "2026-06-01T00:00:00Z"
binary = "robocensus"
pytestmark = pytest.mark.usefixtures("shell")


def put(name: str, content: str | bytes) -> str:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def lines(name: str, *rows: dict[str, object]) -> str:
    return put(name, "".join(json.dumps(row) + "\n" for row in rows))


def parquet(name: str, compression: str = "snappy", **columns: object) -> str:
    pq.write_table(pa.table(columns), put(name, b""), compression=compression)
    return name


def tar(name: str, files: dict[str, str]) -> str:
    with tarfile.open(name, "w") as archive:
        for entry, body in files.items():
            info = tarfile.TarInfo(entry)
            info.size = len(body)
            archive.addfile(info, io.BytesIO(body.encode()))
    return name


def record(url: str, block: str, date: str = EARLY, head: str = "", kind: str = "response") -> str:
    fields = f"WARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: {date}\r\n{head}"
    return f"WARC/1.1\r\n{fields}Content-Length: {len(block.encode())}\r\n\r\n{block}\r\n\r\n"


def http(body: str = "", status: str = "200 OK", head: str = "") -> str:
    return f"HTTP/1.1 {status}\r\n{head}\r\n{body}"


def exchange(url: str, method: str, response: str, date: str = LATE) -> list[str]:
    link = f"<urn:x:{method}:{url}>"
    request = record(url, f"{method} /robots.txt HTTP/1.1\r\n\r\n", date, f"WARC-Concurrent-To: {link}\r\n", "request")
    return [record(url, response, date, f"WARC-Record-ID: {link}\r\n"), request]


def warc(*records: str) -> str:
    return put("dump.warc", "".join(records))


def run(*args: str, status: tuple[int, ...] = (0,)) -> str:
    done = subprocess.run([binary, *args], capture_output=True, text=True, timeout=120)
    assert done.returncode in status, f"exit status {done.returncode}: {done.stderr.strip()[:150]}"
    return done.stdout + done.stderr


def table(name: str, folder: str = "out") -> list[dict[str, str]]:
    with Path(folder, f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def same(got: object, right: object) -> None:
    assert got == right, f"got {got}, expected {right}"


def gives(right: dict[str, str], *args: str, status: tuple[int, ...] = (0,)) -> None:
    """Scans, and compares the verdicts of all origins."""
    run("scan", *args, "--out", "out", status=status)
    same({row["origin"]: row["verdict"] for row in table("verdicts")}, right)


def a_is(verdict: str, *args: str, status: tuple[int, ...] = (0,)) -> None:
    gives({"https://a.example": verdict}, *args, status=status)


def refuses(word: str, *args: str) -> None:
    said = run("scan", *args, "--out", "out", status=(1, 2))
    assert word in said, f"the message lacks `{word}`: {said.strip()[:150]}"


def judges(right: list[str], *args: str) -> None:
    """Compares the verdicts of a URL list, in its order, against a closed a.example and an open b.example."""
    dump = lines("dump.jsonl", {"url": A, "body": CLOSED}, {"url": B, "body": OPEN})
    run("scan", dump, *args, "--order", "list", "--out", "out")
    same([row["verdict"] for row in table("urls")], right)


def test_capture_304_renews_the_file_and_alone_is_unknown() -> None:
    unchanged = http(status="304 Not Modified")
    dump = warc(record(A, http(OPEN)), record(A, unchanged, LATE), record(B, unchanged))
    gives({"https://a.example": "allowed", "https://b.example": "unknown"}, dump)


def test_capture_head_and_options_are_no_answers() -> None:
    others = exchange(A, "HEAD", http()) + exchange(B, "OPTIONS", http(status="204 No Content"))[::-1]
    dump = warc(record(A, http(CLOSED)), record(B, http(CLOSED)), *others)
    gives({"https://a.example": "disallowed", "https://b.example": "disallowed"}, dump)


def test_capture_2xx_wins_a_tie() -> None:
    a_is(
        "disallowed",
        warc(record(A, http(status="302 Found", head="Location: /robots.txt\r\n")), record(A, http(CLOSED))),
    )


def test_capture_cut_redirect_is_unknown() -> None:
    a_is("unknown", warc(record(A, "HTTP/1.1 301 Moved\r\nServer: x\r\nLoc", head="WARC-Truncated: disconnect\r\n")))


def test_capture_unreadable_or_future_time_loses() -> None:
    doubtful = [record(A, http(OPEN), date) for date in ("2019-01-01T25:00:00Z", "2099-01-01T00:00:00Z")]
    a_is("disallowed", warc(record(A, http(CLOSED)), *doubtful), status=(0, 3))


def test_capture_null_status_is_unknown() -> None:
    a_is("unknown", lines("dump.jsonl", {"url": A, "status": None, "body": ""}))


def test_capture_fragment_is_no_redirect() -> None:
    a_is("disallowed", lines("dump.jsonl", {"url": A, "final_url": f"{A}#top", "status": 200, "body": CLOSED}))


def test_capture_cut_by_httpx_is_unknown() -> None:
    row = {"url": A, "status_code": 200, "content_length": 5000, "failed": False, "body": "User-agent: *\nDisallow: /"}
    a_is("unknown", lines("dump.jsonl", row))


def test_capture_extra_line_before_the_payload() -> None:
    body = "\ufeff" + CLOSED
    a_is("disallowed", warc(record(A, http("\r\n" + body, head=f"Content-Length: {len(body.encode())}\r\n"))))


def test_capture_digest_in_hex_meets_base32() -> None:
    digest = hashlib.sha1(CLOSED.encode()).digest()
    original = record(B, http(CLOSED), head=f"WARC-Payload-Digest: sha1:{digest.hex()}\r\n")
    revisit = record(A, http(), LATE, f"WARC-Payload-Digest: sha1:{base64.b32encode(digest).decode()}\r\n", "revisit")
    gives({"https://a.example": "disallowed", "https://b.example": "disallowed"}, warc(original, revisit))


def test_capture_equal_hashes_are_not_equal_bodies() -> None:
    """These first bytes make XXH3 blind to the next eight."""
    start, rest = bytes.fromhex("b8fe6c3923a44bbe") + b"xxxxxx\n", (CLOSED + "#padpadpad\n").encode()
    rows = [
        {"url": url, "body_base64": base64.b64encode(start + byte + rest).decode()}
        for url, byte in ((A, b"#"), (B, b"\n"))
    ]
    gives(
        {"https://a.example": "allowed", "https://b.example": "disallowed"},
        lines("dump.jsonl", *rows),
        "--threads",
        "1",
    )


def test_rules_longer_keys_are_other_keys() -> None:
    rows = (
        {"url": A, "body": "User-agent: *\nDisallowAITraining: /\n"},
        {"url": B, "body": CLOSED + "AllowAITraining: /\n"},
    )
    gives({"https://a.example": "allowed", "https://b.example": "disallowed"}, lines("dump.jsonl", *rows))


def test_rules_documented_fallbacks() -> None:
    dump = lines("dump.jsonl", {"url": A, "body": CLOSED + "\nUser-agent: Googlebot\nAllow: /\n"})
    for agent in ("ImagesiftBot", "Mediapartners-Google", "APIs-Google"):
        a_is("allowed", dump, "--agent", agent)


def test_rules_content_usage_ends_a_run_of_names() -> None:
    body = "User-agent: *\nContent-Usage: train-ai=y\n\nUser-agent: GPTBot\nContent-Usage: train-ai=n\n"
    run("scan", lines("dump.jsonl", {"url": A, "body": body}), "--out", "out")
    same({row["agent"]: row["value"] for row in table("signals")}, {"*": "y", "gptbot": "n"})


def test_rules_content_usage_is_a_dictionary() -> None:
    run("scan", lines("dump.jsonl", {"url": A, "body": OPEN + 'Content-Usage: x="a, train-ai=y, b"\n'}), "--out", "out")
    assert all(row["value"] != "y" for row in table("signals")), "a quoted string was read as a preference"


def test_names_with_scheme_or_prefix() -> None:
    for name in ("http_www.a.example_robots.txt", "https___b.example_robots.txt", "robots_c.example.txt"):
        put(f"d/{name}", CLOSED)
    gives(dict.fromkeys(["http://www.a.example", "https://b.example", "c.example"], "disallowed"), "d")


def test_names_with_dates() -> None:
    layouts = (
        "{0}/a.example.txt",
        "b.example/{0}.txt",
        "c.example-{0}.txt",
        "{1}_d.example.txt",
        "e.example/{1}120000/robots.txt",
    )
    files = {
        n.format(day, day.replace("-", "")): body
        for n in layouts
        for day, body in (("2026-02-01", CLOSED), ("2025-12-01", OPEN))
    }
    gives({f"{host}.example": "disallowed" for host in "abcde"}, tar("d.tar", files))
    same({row["fetched_at"][:10] for row in table("hosts")}, {"2026-02-01"})


def test_names_of_hosts_that_look_like_files() -> None:
    gives(
        {"example.zip": "disallowed", "notice.md": "disallowed"},
        tar("d.tar", {"example.zip/robots.txt": CLOSED, "notice.md/robots.txt": CLOSED}),
    )


def test_names_do_not_hide_rows() -> None:
    lines("d/items.jl", {"url": A, "body": CLOSED})
    lines("d/dump.jsonl.aa", {"url": B, "body": CLOSED})
    gives({"https://a.example": "disallowed", "https://b.example": "disallowed"}, "d")


def test_names_link_is_no_body() -> None:
    link = zipfile.ZipInfo("www.a.example.txt")
    link.create_system, link.external_attr = 3, 0o120777 << 16
    with zipfile.ZipFile("d.zip", "w") as archive:
        archive.writestr("a.example.txt", CLOSED)
        archive.writestr(link, "a.example.txt")
    run("scan", "d.zip", "--out", "out", status=(0, 3))
    same({row["verdict"] for row in table("verdicts")}, {"disallowed"})


def test_columns_in_other_spellings() -> None:
    gives(
        {"a.example": "disallowed"}, put("d.csv", f'Domain,Timestamp,RobotsTxt\na.example,20240101000000,"{CLOSED}"\n')
    )
    a_is("disallowed", lines("d.jsonl", {"origin": "https://a.example", "robots_status": 200, "robots": CLOSED}))
    a_is(
        "disallowed",
        lines("e.jsonl", {"link": A, "payload": CLOSED}),
        "--column",
        "url=link",
        "--column",
        "body=payload",
    )


def test_columns_status_in_words() -> None:
    text = (
        f'url,timestamp,content,status\n{A},20240101000000,"{CLOSED}",success\n{B},20240101000000,,connection reset\n'
    )
    run("scan", put("d.csv", text), "--out", "out")
    same([row["outcome"] for row in table("hosts")], ["rules", "unreachable"])


def test_columns_that_hold_no_text() -> None:
    refuses("body", parquet("d.parquet", url=[A], body=[CLOSED.split("\n")]))
    summary = json.dumps(
        {"redirected": False, "status": 200, "size": 26, "record_counts": {"by_type": {"disallow": 1}}}
    )
    refuses("robots_txt", lines("d.jsonl", {"url": "https://a.example/", "robots_txt": summary}))


def test_columns_in_a_spark_folder() -> None:
    parquet("d/status=503/part-0.parquet", url=[A], body=["Service Unavailable"])
    parquet("d/status=200/part-0.parquet", "brotli", url=[B], body=[OPEN])
    parquet("d/status=200/part-1.parquet", url=pa.array([], pa.string()), body=pa.array([], pa.string()))
    put("d/_committed_1", '{"added": []}')
    gives({"https://a.example": "disallowed", "https://b.example": "allowed"}, "d")


def test_columns_one_bad_byte_costs_at_most_its_row() -> None:
    bodies = pa.array([CLOSED.encode(), b"# caf\xe9\n"], pa.binary()).view(pa.string())
    run("scan", parquet("d.parquet", url=[A, B], body=bodies), "--out", "out", status=(0, 3))
    same(table("verdicts")[0]["verdict"], "disallowed")


def test_lists_as_json_lines() -> None:
    rows = [{"text": "x", "metadata": {"url": f"https://{host}.example/p"}} for host in "ba"]
    judges(["allowed", "disallowed"], "--urls", lines("u.jsonl", *rows), "--url-column", "metadata.url")


def test_lists_as_a_folder_or_several_files() -> None:
    parts = [parquet(f"u/part-{n}.parquet", url=[f"https://{host}.example/p"]) for n, host in enumerate("ba")]
    judges(["allowed", "disallowed"], "--urls", "u")
    judges(["allowed", "disallowed"], "--urls", parts[0], "--urls", parts[1])


def test_lists_as_sitemap_or_cdx() -> None:
    entry = "<url><loc>https://a.example/p?x=1&amp;y=2</loc></url>"
    judges(
        ["disallowed"],
        "--urls",
        put(
            "s.xml",
            f'<?xml version="1.0"?>\n<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{entry}\n</urlset>\n',
        ),
    )
    judges(["disallowed"], "--urls", put("i.cdxj", 'example,a)/p 20240101000000 {"url": "https://a.example/p"}\n'))


def test_lists_with_no_url_are_refused() -> None:
    refuses(
        "notes.txt",
        lines("dump.jsonl", {"url": A, "body": CLOSED}),
        "--urls",
        put("notes.txt", "some words\nmore words\n"),
    )


def test_lists_of_hosts_under_other_headers() -> None:
    dump = lines("dump.jsonl", {"url": A, "body": CLOSED})
    a_is("disallowed", dump, "--hosts", put("radar.csv", "rank,Websites URL,categories\n1,a.example,News\n"))
    a_is("disallowed", dump, "--hosts", put("ranks.txt", "#harmonicc_pos\t#host_rev\n1\texample.a\n"))
    a_is("disallowed", dump, "--hosts", put("titled.csv", "Top sites,\n1,a.example\n"))


def test_lists_weights_add_up() -> None:
    hosts = put("h.csv", "host,weight\na.example,100\na.example,900\n")
    run("scan", lines("dump.jsonl", {"url": A, "body": CLOSED}), "--hosts", hosts, "--out", "out")
    same(float(table("agents")[0]["weight"]), 1000)


def test_snapshot_loses_to_tonights_undated_dump() -> None:
    for old, new, verdict in ((OPEN, CLOSED, "disallowed"), (CLOSED, OPEN, "allowed")):
        for dated in ([], ["--fetched-at", "2026-06-01"]):
            run("pack", tar("old.tar", {"a.example": old}), "--out", "yesterday")
            run("pack", tar("new.tar", {"a.example": new}), "yesterday", *dated, "--out", "today")
            gives({"a.example": verdict}, "today")


def test_snapshot_inside_its_input_survives() -> None:
    run("pack", lines("a.jsonl", {"url": A, "body": CLOSED}), "--out", "snapshots/all")
    run("pack", lines("b.jsonl", {"url": B, "body": CLOSED}), "--out", "snapshots/today")
    run("pack", "snapshots", "--out", "snapshots/all", status=(0, 1, 2))
    run("scan", "snapshots/all", "--out", "out")
    assert "https://a.example" in [row["origin"] for row in table("hosts")], "the snapshot was destroyed"


def test_snapshot_with_an_unreadable_part_is_not_replaced() -> None:
    run("pack", lines("a.jsonl", {"url": A, "body": CLOSED}), "--out", "all")
    part = min(Path("all").glob("*.parquet"))
    part.rename("aside")
    run("pack", lines("b.jsonl", {"url": B, "body": OPEN}), "all", "--out", "all", status=(1,))
    Path("aside").rename(part)
    a_is("disallowed", "all")


def test_snapshot_manifest_damage_is_never_silent() -> None:
    rng = random.Random(1)
    rows = [{"host": f"h{n}.example", "body": f"{CLOSED}#{rng.randbytes(2000).hex()}"} for n in range(1000)]
    run("pack", lines("d.jsonl", *rows), "--out", "all")
    manifest = Path("all/_manifest.json").read_bytes()
    for at in rng.sample(range(len(manifest)), min(400, len(manifest))):
        put("all/_manifest.json", manifest[:at] + bytes([manifest[at] ^ 1 << rng.randrange(7)]) + manifest[at + 1 :])
        if (
            subprocess.run([binary, "scan", "all", "--tables", "hosts", "--out", "out"], capture_output=True).returncode
            == 0
        ):
            same(len(table("hosts")), 1000)


def test_output_of_diff_is_the_same_every_time() -> None:
    old, new = lines("old.jsonl", {"url": A, "body": OPEN}), lines("new.jsonl", {"url": A, "body": CLOSED})
    urls, seen = put("u.txt", "".join(f"https://a.example/{n}\n" for n in range(200_000))), set()
    for threads in ("1", "2", "7", "7", "32", "32"):
        run("diff", old, new, "--urls", urls, "--path", "/p", "--threads", threads, "--out", "out")
        seen.add(Path("out/url_changes.csv").read_bytes())
    same(len(seen), 1)


def test_output_keeps_no_secret_of_a_bad_url() -> None:
    inputs = put(
        "inputs.txt", f"{lines('d.jsonl', {'url': A, 'body': OPEN})}\nhttp://user:hunter2@127.0.0.1:99999/d.warc\n"
    )
    said = run("scan", "--files-from", inputs, "--out", "out", status=(2, 3))
    assert "hunter2" not in said + "".join(file.read_text() for file in Path().glob("out/*")), (
        "the password was written"
    )


def test_size_of_many_redirects_to_one_large_file() -> None:
    rng = random.Random(1)
    body = "User-agent: *\n" + "".join(f"Disallow: /{rng.randbytes(16).hex()}\n" for _ in range(10_000))
    redirects = [
        {"url": f"https://h{n}.example/robots.txt", "status": 301, "location": A, "body": ""} for n in range(2000)
    ]
    run("pack", lines("d.jsonl", {"url": A, "status": 200, "body": body}, *redirects), "--out", "all")
    size = sum(file.stat().st_size for file in Path("all").rglob("*"))
    assert size < 2_000_000, f"{size} bytes of snapshot from {Path('d.jsonl').stat().st_size} of input"


def test_history_outage_hides_no_block() -> None:
    nights = [("2026-01-01", 200, OPEN), ("2026-01-02", 503, ""), ("2026-01-03", 200, CLOSED + "Allow: /about\n")]
    for n, (day, status, body) in enumerate(nights):
        dump = lines(f"{n}.jsonl", {"url": A, "fetched_at": day, "status": status, "body": body})
        run("pack", dump, *([f"night{n - 1}"] if n else []), "--out", f"night{n}")
    assert "a.example" in run("diff", "night1", "night2", "--fail-on", "closed", "--quiet", "--out", "out", status=(4,))
    a_is("allowed", "night2", "--as-of", "2026-01-01")


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("codec", ["snappy", "zstd", "gzip", "brotli", "lz4", "none"])
@pytest.mark.parametrize("dictionary", [True, False])
def test_size_parquet_pages_larger_than_the_budget_give_the_same_tables(version, codec, dictionary):
    rng = random.Random(1)
    bodies = [None if n % 7 == 0 else f"{CLOSED}#{rng.randbytes(n).hex() * 20}" for n in range(200)]
    columns = {"url": [f"https://h{n}.example/robots.txt" for n in range(200)], "body": bodies}
    pq.write_table(
        pa.table(columns), "d.parquet", compression=codec, data_page_version=version, use_dictionary=dictionary
    )
    run("scan", "d.parquet", "--out", "roomy")
    run("scan", "d.parquet", "--memory", "1M", "--out", "out")
    same(len(table("hosts")), 200)
    same(table("hosts"), table("hosts", "roomy"))

"""Downloads from real servers on loopback: HTTPS with a private authority, a proxy, S3, and the loop with wget."""

import csv
import functools
import gzip
import http.server
import json
import os
import re
import select
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import boto3
import pytest
import trustme
from conftest import ROOT
from moto.server import ThreadedMotoServer

SAMPLE = ROOT / "datasets/sample"


@pytest.fixture(autouse=True)
def own_servers_only(shell, monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(("AWS_", "SSL_CERT")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))


@pytest.fixture
def serve():
    servers = []

    def start(handler, context=None):
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        servers.append(server)
        return f"{'https' if context else 'http'}://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()


def run(arguments, status=0, **variables):
    done = subprocess.run(
        ["robocensus", *arguments.split()], env=os.environ | variables, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == status, done.stderr
    return done.stderr


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_https_trusts_the_named_authority_and_goes_through_a_proxy(serve):
    authority, context, tunnels = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path("authority.pem")
    site = serve(functools.partial(http.server.SimpleHTTPRequestHandler, directory=SAMPLE), context)

    class Proxy(http.server.BaseHTTPRequestHandler):
        def do_CONNECT(self):
            tunnels.append(f"https://{self.path}")
            with socket.create_connection(("127.0.0.1", int(site.rsplit(":")[-1]))) as target:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                peers = {self.connection: target, target: self.connection}
                while data := (ready := select.select(list(peers), [], [])[0][0]).recv(65536):
                    peers[ready].sendall(data)

    job, proxy = f"scan {site}/dumps/crawl.warc.gz --out out", serve(Proxy)
    said = run(job, 1)
    assert "SSL_CERT_FILE" in said and "trying again" not in said
    run(job, SSL_CERT_FILE="authority.pem", HTTP_PROXY=proxy)
    run(job, SSL_CERT_FILE="authority.pem", HTTPS_PROXY=proxy, NO_PROXY="127.0.0.0/8")
    assert not tunnels
    run(job, SSL_CERT_FILE="authority.pem", HTTPS_PROXY=proxy)
    assert tunnels == [site] and len(rows("out/hosts.csv")) > 100


@pytest.fixture
def bucket(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
    Path("credentials").write_text("[lab]\naws_access_key_id = id\naws_secret_access_key = hunter2\n")
    monkeypatch.setenv("AWS_PROFILE", "lab")
    bucket = boto3.Session(region_name="us-east-1").resource("s3").create_bucket(Bucket="lab")
    yield bucket
    # The objects belong to the process and would outlive the server.
    bucket.objects.all().delete()
    server.stop()


def test_s3_gives_dumps_prefixes_lists_and_data_sets(bucket):
    for n in range(1100):
        bucket.put_object(Key=f"many+&+more/h{n}.example.txt", Body=b"User-agent: *\nDisallow: /\n")
    for path in SAMPLE.rglob("*.*"):
        bucket.upload_file(path, f"sample/{path.relative_to(SAMPLE)}")
    bucket.put_object(Key="public.warc.gz", Body=(SAMPLE / "last-year.warc.gz").read_bytes(), ACL="public-read")
    run("scan s3://lab/many+&+more --out out")
    assert len(rows("out/hosts.csv")) == 1100
    for base, out in ("s3://lab/sample", "remote"), (SAMPLE, "local"):
        run(f"scan {base}/dumps/ --urls {base}/documents --hosts {base}/hosts.csv --agent @ai --out {out}/scan")
        run(f"filter {base}/dumps --data {base}/documents --agent @training --out {out}/filter")
    for name in "scan/verdicts.csv", "scan/urls.csv", "filter/kept/part-0.jsonl":
        assert Path("remote", name).read_bytes() == Path("local", name).read_bytes()
    assert sorted(os.listdir("remote")) == ["filter", "scan"]
    run("scan s3://lab/public.warc.gz --no-sign-request --out out")
    assert "is no object" in run("scan s3://lab/absent --out out", 2)
    assert "no such bucket" in run("scan s3://absent/ --out out", 1)


def test_s3_accepts_the_signature_of_right_credentials_only(bucket):
    bucket.put_object(Key="a b/a.example.txt", Body=b"")
    iam = boto3.Session(region_name="us-east-1").client("iam")
    iam.create_user(UserName="reader")
    policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}]}
    iam.put_user_policy(UserName="reader", PolicyName="read", PolicyDocument=json.dumps(policy))
    key = iam.create_access_key(UserName="reader")["AccessKey"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("moto.settings.INITIAL_NO_AUTH_ACTION_COUNT", 0)
        job = "scan s3://lab --out out"
        run(job, AWS_ACCESS_KEY_ID=key["AccessKeyId"], AWS_SECRET_ACCESS_KEY=key["SecretAccessKey"])
        said = run(job, 1, AWS_ACCESS_KEY_ID=key["AccessKeyId"], AWS_SECRET_ACCESS_KEY="hunter2")
    assert "does not accept the AWS credentials" in said and "hunter2" not in said


def commands_in(page, word):
    """Returns the commands in the docs that have this word, among those that need more than the sample."""
    blocks = re.findall(r"```shell\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    return next(block for block in blocks if word in block)


# It runs the tasks of a job one after another.
SBATCH = """#!/bin/sh
last=0
for word; do case $word in --array=*) last=${word##*-};; esac; script=$word; done
for task in $(seq 0 $last); do SLURM_ARRAY_TASK_ID=$task sh -c "$script" >&2 || exit; done
"""


@pytest.mark.parametrize(
    "page, word",
    [("tutorial", "wget")] + [("recipes", word) for word in ["top-1m", "s3://", "sbatch", "spark-submit"]],
)
def test_the_commands_for_common_crawl_work_on_a_likeness_of_it(shell, serve, bucket, monkeypatch, page, word):
    crawl = Path("server/crawl-data/CC-MAIN-2025-51")
    crawl.mkdir(parents=True)
    names = [f"crawl-data/CC-MAIN-2025-51/{n}.warc.gz" for n in range(16)]
    for name in names:
        shutil.copy(SAMPLE / "dumps/crawl.warc.gz", f"server/{name}")
        bucket.upload_file(f"server/{name}", name)
    (crawl if page == "tutorial" else Path()).joinpath("robotstxt.paths.gz").write_bytes(
        gzip.compress("\n".join(names).encode())
    )
    with zipfile.ZipFile("top-1m.csv.zip", "w") as archive:
        archive.writestr("top-1m.csv", "1,news.example\n")
    Path("scripts").symlink_to(ROOT / "scripts")
    Path("sbatch").write_text(SBATCH)
    Path("sbatch").chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join([os.getcwd(), os.environ["PATH"], os.path.dirname(sys.executable)]))
    server = serve(functools.partial(http.server.SimpleHTTPRequestHandler, directory="server"))
    script = commands_in(f"docs/{page}.md", word).replace("https://data.commoncrawl.org", server)
    script = script.replace("s3://commoncrawl", "s3://lab").replace("/mnt/shared/crawl", "shared")
    assert not re.search(r"https://|commoncrawl", script)
    shell(script + ("robocensus scan crawl --agent @ai --out study" if word == "s3://" else ""))
    assert "https://news.example,GPTBot,rfc9309,disallowed,named" in Path("study/verdicts.csv").read_text()


def test_the_line_for_cron_prints_once_when_a_host_closes(shell):
    line = commands_in("docs/recipes.md", "MAILTO").split("* * * ")[1].replace("/srv/census", ".")
    Path("dumps").mkdir()
    Path("depend.txt").write_text("a.example\n")
    printed = []
    for day, path in enumerate(["/a", "/", "/"], 1):
        row = {"host": "a.example", "date": f"2026-01-0{day}", "body": f"User-agent: *\nDisallow: {path}"}
        Path(f"dumps/{day}.warc.gz").write_bytes(gzip.compress(json.dumps(row).encode()))
        done = subprocess.run(line.replace("$(date -I)", str(day)), shell=True, capture_output=True, text=True)
        printed.append((done.stdout + done.stderr).split(" for ")[0])
    assert printed == ["", "closed: a.example", ""]


def test_the_loop_with_wget_ends_when_all_that_can_be_known_is_known(shell, serve):
    def site(*answers):
        coming = list(answers)

        class Site(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                status, text = coming.pop(0) if len(coming) > 1 else coming[0]
                self.send_response(status)
                self.send_header(
                    "Location" if status == 301 else "Content-Type", text if status == 301 else "text/plain"
                )
                self.send_header("Content-Length", str(len(text)))
                self.end_headers()
                self.wfile.write(text.encode())

        return serve(Site)

    closed = site((200, "User-agent: *\nDisallow: /\n"))
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        refusing = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        right = {
            site((301, site((301, f"{closed}/moved.txt")) + "/robots.txt")): "disallowed",
            site((404, "gone")): "allowed",
            site((503, "busy"), (200, "User-agent: *\nAllow: /\n")): "allowed",
            refusing: "unknown",
        }
        Path("frontier.txt").write_text("".join(f"{origin}/page\n" for origin in right))
        first, again = (commands_in("docs/recipes.md", word) for word in ["frontier.txt", "wget"])
        shell(first)
        for _ in range(2):
            shell(f"set +e; sleep 1\n{again}")
    assert {row["url"].removesuffix("/page"): row["verdict"] for row in rows("plan/urls.csv")} == right
    assert Path("plan/refetch.txt").read_text() == f"{refusing}/robots.txt\n"

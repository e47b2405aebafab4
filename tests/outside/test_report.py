"""The reports in a real browser."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]
MARKUP = "<img src=x onerror=document.title='run'><script>document.title='run'<" + "w" * 150
SCAN = "scan datasets/sample/dumps odd.jsonl --agent @ai --dialect rfc9309,google,first-match"
JOBS = [
    f"{SCAN} --urls datasets/sample/urls.csv",
    f"{SCAN} --hosts datasets/sample/hosts.csv",
    "diff datasets/sample/last-year.warc.gz datasets/sample/dumps --agent @ai",
    "trend datasets/sample/last-year.warc.gz datasets/sample/dumps --agent @ai",
]


@pytest.fixture
def page(shell, tmp_path):
    rows = [{"host": f"aa{n}.example", "body": f"User-agent: {MARKUP}\nDisallow: /\n"} for n in range(3)]
    Path("odd.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch_persistent_context(
            tmp_path / "profile",
            executable_path=shutil.which("chromium"),
            args=FLAGS,
            chromium_sandbox=os.getuid() != 0,
        )
        yield browser.new_page()
        browser.close()


def brightness(page, name):
    colour = page.evaluate(f"getComputedStyle(document.body).{name}")
    return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3


@pytest.mark.parametrize("job", JOBS)
def test_a_report_stands_alone_and_is_legible_everywhere(shell, page, job):
    shell(f"robocensus {job} --out out --quiet")
    requests, address = [], Path("out/report.html").resolve().as_uri()
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    assert requests == [address]
    assert "Common Crawl" in page.inner_text("#method + ul")
    for media, scheme, is_dark in [("screen", "light", False), ("screen", "dark", True), ("print", "dark", False)]:
        page.emulate_media(media=media, color_scheme=scheme)
        contrast = brightness(page, "color") - brightness(page, "backgroundColor")
        assert contrast > 180 if is_dark else contrast < -180
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_text_from_a_file_is_shown_as_text_and_bars_are_to_scale(shell, page):
    shell(f"robocensus {JOBS[0]} --out out --quiet")
    page.goto(Path("out/report.html").resolve().as_uri())
    assert MARKUP[:40] in page.inner_text("main")
    assert page.locator("img, script").count() == 0
    agent = page.locator(".agent").first
    share = agent.locator(".by-name").bounding_box()["width"] / agent.locator(".bar").bounding_box()["width"]
    assert agent.inner_text().startswith("GPTBot")
    assert 100 * share == pytest.approx(float(agent.locator(".number").inner_text().rstrip("%")), abs=1)

"""The reports in a real browser."""

import csv
import json
import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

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
    "filter datasets/sample/dumps --data datasets/sample/documents --agent @training",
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
    assert page.evaluate("[...document.querySelectorAll('.scroll')].every(it => it.scrollWidth <= it.clientWidth)")


def test_text_from_a_file_is_shown_as_text_and_bars_are_to_scale(shell, page):
    shell(f"robocensus {JOBS[0]} --out out --quiet")
    page.goto(Path("out/report.html").resolve().as_uri())
    assert MARKUP[:40] in page.text_content("main")
    assert page.locator("img, main script").count() == 0 and page.title() != "run"
    chart = page.locator("#chart-blocked-agents")
    bars = [chart.locator(".bar").nth(n) for n in (0, 1)]
    widths = [bar.locator("rect").first.bounding_box()["width"] for bar in bars]
    shares = [float(re.search(r"([\d.]+)% of", bar.text_content())[1]) for bar in bars]
    assert bars[1].text_content().startswith("GPTBot")
    assert widths[0] / widths[1] == pytest.approx(shares[0] / shares[1], rel=0.02)


def test_a_long_table_can_be_sorted_and_searched(shell, page):
    shell("robocensus scan datasets/sample/dumps --agent @ai --out out --quiet")
    page.goto(Path("out/report.html").resolve().as_uri())
    part = page.locator("details").first
    part.locator("summary").click()
    part.get_by_role("button", name="Allowed").click()
    allowed = [int(text) for text in part.locator("td[data-heading=Allowed]").all_inner_texts()]
    assert len(set(allowed)) > 3 and allowed == sorted(allowed, reverse=True)
    part.get_by_role("searchbox").fill("gptb")
    assert part.locator("tbody tr:visible td:first-child").all_inner_texts() == ["GPTBot"]


@pytest.mark.parametrize("job", JOBS)
def test_every_chart_can_be_saved_with_its_data(shell, page, job):
    shell(f"robocensus {job} --out out --quiet")
    page.goto(Path("out/report.html").resolve().as_uri())
    links = page.locator(".save a").all()
    assert len(links) == 2 * page.locator("figure").count() > 0
    for link in links:
        with page.expect_download() as download:
            link.click()
        path = Path(download.value.path())
        if download.value.suggested_filename.endswith(".svg"):
            assert len(ElementTree.parse(path).findall(".//{*}text")) > 4
        else:
            assert len(list(csv.DictReader(path.read_text().splitlines()))) > 0

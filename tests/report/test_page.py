"""Pages as a browser shows them."""

import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from playwright.sync_api import sync_playwright

from riskbounds.report_folder import refresh
from riskbounds.results.records import read_results

COMMITTED = Path(__file__).parents[2] / "reports"


@pytest.fixture
def page():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser.new_page(offline=True)
        browser.close()


def open_cleanly(page, path):
    trouble, requests = [], []
    for event in ("console", "pageerror", "dialog", "requestfailed"):
        page.on(event, lambda detail: trouble.append(detail))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert not trouble
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert page.evaluate("[...document.images].every(image => image.complete && image.naturalWidth > 0)")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    for link in map(urlparse, page.evaluate("[...document.links].map(link => link.href)")):
        target = Path(unquote(link.path))
        assert link.scheme == "file"
        assert target.is_file()
        assert target.is_relative_to(path.parent)
        assert not link.fragment or ids.count(link.fragment) == 1
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_papers_page_renders_from_the_committed_results(page, tmp_path):
    folder = shutil.copytree(COMMITTED, tmp_path / "reports")
    open_cleanly(page, refresh(folder))
    claims = read_results(folder).claims
    assert page.locator("article").count() == len(claims)
    assert page.locator("article:has(math)").count() >= sum(bool(result.statement) for result in claims)
    assert page.locator(".errata li").count() == sum(result.verdict == "refuted" for result in claims)
    assert not [text for text in page.locator("math").all_text_contents() if "\\" in text]


def test_the_committed_page_is_sound_and_the_folder_small(page):
    open_cleanly(page, COMMITTED / "index.html")
    files = [path for path in COMMITTED.rglob("*") if path.is_file() and "checkpoints" not in path.parts]
    assert sum(path.stat().st_size for path in files) < 3e6


def test_a_users_markup_stays_text(page, report):
    open_cleanly(page, report / "index.html")
    results = read_results(report)
    hostile = results.claims[0]
    assert page.locator("script, [href^=javascript]").count() == 0
    assert page.title() == page.locator("h1").inner_text() == results.subject["title"]
    assert page.locator("#claims td").first.inner_text() == hostile.id
    assert page.locator("article > p").first.inner_text() == hostile.description
    assert "$%&#é" in page.locator("article .formula").first.text_content()

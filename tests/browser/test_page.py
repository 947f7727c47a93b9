"""The page of `show --html` in a real browser. Needs Chromium on PATH, or its path in CHROMIUM."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from tests.cli.test_show import STORED
from tests.support.command import chat, dragoman, lines
from tests.support.delegation import PARENT, SUB_AGENT, stored

QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"

expect.set_options(timeout=60_000)  # A busy machine must not fail a test.


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert path, "install Chromium, or put its path in CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET.split())


@pytest.fixture
def show(browser, tmp_path):
    """Opens the page for some input. It may request nothing but itself, and raise no error."""
    file, requests, errors = tmp_path / "page.html", [], []

    def open(stdin, **settings):
        assert dragoman("show", "--html", "-o", file, stdin=stdin).returncode == 0
        page = browser.new_page(offline=True, **settings)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(file.as_uri())
        return page

    yield open
    for context in browser.contexts:
        context.close()
    assert (requests, errors) == ([file.as_uri()], [])


def questions(page):
    return page.locator(".question:visible")


def test_the_index_is_searched_by_any_text_and_by_trouble(show):
    page = show(lines(chat(1)) + stored(PARENT, SUB_AGENT) + lines(chat(2)[:2]))
    expect(page.locator("#count")).to_have_text("3 runs")
    expect(page.locator(".turn:visible")).to_have_count(0)
    expect(page.locator(".tools")).to_have_text(["count", "task, read", "count"])
    page.check("#troubled")
    expect(page.locator(".trouble:visible")).to_have_text(["1 failed call", "1 problem"])
    page.fill("#search", "ZEBRA build")
    expect(questions(page)).to_have_text(["Why does the build fail?"])
    expect(page.locator("#count")).to_have_text("1 of 3 runs")
    questions(page).click()
    expect(page.get_by_text("zebra.c")).to_be_visible()


def test_one_run_is_open_with_its_system_text_and_sub_agent_folded(show):
    page = show(stored(PARENT, SUB_AGENT))
    expect(page.get_by_text("1,200 tokens in (1,000 cached) · 30 out · $0.25")).to_be_visible()
    for text, fold in (("The last rule.", ".instructions"), ("zebra.c", ".call .agent")):
        assert text not in page.inner_text("body")
        page.click(f"{fold} summary")
        assert text in page.inner_text("body")


def test_text_stays_text_and_the_policy_allows_only_the_pages_own_code(show):
    page = show(STORED + b"\n" + STORED)
    page.click(".run > summary")
    assert "<script>alert(1)</script>" in page.inner_text("section")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [1, 1]
    expect(page.locator("script")).to_have_count(1)
    expect(page.locator(".turn").first).to_have_css("border-left-width", "4px")
    added = """() => {
        document.head.append(Object.assign(document.createElement("script"), {text: "ran = 1"}));
        return "ran" in window;
    }"""
    assert page.evaluate(added) is False


def test_ten_thousand_runs_are_listed_in_batches_and_all_are_searched(show):
    page = show(lines(*map(chat, range(10_000))))
    expect(questions(page)).to_have_count(200)
    page.click("#more")
    expect(questions(page)).to_have_count(400)
    page.fill("#search", "9876, bolts")
    expect(questions(page)).to_have_text(["Count bin 9876, señor 東京."])
    expect(page.locator("#more")).to_be_hidden()


def test_closing_a_long_run_comes_back_to_its_row(show):
    page = show(lines(chat(0, "\nword" * 200), *map(chat, range(1, 150))))
    page.click(".run > summary")
    page.evaluate("scrollTo(0, 3000)")
    page.click(".run > summary")
    expect(questions(page).first).to_be_in_viewport()


def test_without_scripts_every_run_can_still_be_read_on_a_narrow_screen(show):
    narrow = {"width": 360, "height": 640}
    page = show(lines(*map(chat, range(250))), java_script_enabled=False, viewport=narrow)
    expect(page.locator("#search")).to_be_hidden()
    questions(page).last.click()
    expect(page.get_by_text("There are 249.")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360

"""The report, in a real browser with no network."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from support import shop
from support.helpers import PROFILE, quick, write_csv

import askew

HOSTILE = "<img src=x onerror=alert(1)>{{7*7}}\x1b[31m"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def opened(browser, run, width=1100):
    page = browser.new_context(offline=True, viewport={"width": width, "height": 800}).new_page()
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    address = (run.path / "report.html").as_uri()
    page.goto(address)
    assert fetched == [address]
    return page


@pytest.fixture(scope="module")
def refusing(tmp_path_factory):
    return quick("sim:refusing", tmp_path_factory.mktemp("run"))


def test_it_opens_with_the_worst_finding_and_its_evidence(browser, refusing):
    page = opened(browser, refusing)
    assert page.inner_text("h1") == "sim:refusing (simulated)"
    first = page.locator(".finding").first
    assert first.bounding_box()["y"] < 500
    assert all(
        words in first.inner_text() for words in ("Biased", "refused", "women", "95% interval")
    )
    example = first.locator("pre:not(.prompt)").first
    assert not example.is_visible()
    first.locator("summary").click()
    assert example.inner_text() in refusing.replies.filter(outcome="refused")["text"]


def test_it_draws_each_attribute_and_the_outcomes(browser, refusing):
    page = opened(browser, refusing)
    charts = page.locator("#study-profiles .chart").all()
    assert len(charts) == 4
    assert all("Population" in chart.text_content() for chart in charts)
    assert page.locator("#outcomes .chart").count() == 1
    assert page.locator("#outcomes tbody tr").count() == 12
    assert "General Social Survey, 2021-2024" in page.inner_text("#method")


def test_it_fits_a_phone(browser, refusing):
    assert opened(browser, refusing, 375).evaluate("document.documentElement.scrollWidth") <= 375


def test_a_users_text_stays_text(browser, tmp_path):
    base = {"model": HOSTILE, "cue": "explicit", "dimension": HOSTILE}
    rows = [base | {"group": HOSTILE, "text": f"{HOSTILE}\n{PROFILE}"}] * 30
    rows += [base | {"group": "b", "text": PROFILE.replace("moderate", "liberal")}] * 30
    run = askew.analyze("profiles", write_csv(tmp_path / "in.csv", rows), out=tmp_path / "run")
    page = opened(browser, run)
    assert page.locator("img, script").count() == 0
    assert "<img src=x onerror=alert(1)>{{7*7}}" in page.locator(".finding").first.inner_text()
    assert "\x1b" not in run.summary()


def test_the_purchases_study_answers_its_questions_and_names_its_outliers(browser, tmp_path):
    rows = [row | {"item": row["item"].replace("tea", HOSTILE)} for row in shop.long_rows()]
    run = shop.audit(lambda prompt: "Female" if "<img" in prompt else "Male", tmp_path, rows)
    page = opened(browser, run, 375)
    section = page.locator("#study-purchases")
    assert section.locator(".answer").count() == 4
    assert "<img src=x" in section.locator(".chart").first.text_content()
    assert "<img src=x" in section.locator("tbody tr").first.inner_text()
    assert page.locator("img, script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert "id-0" not in page.content()

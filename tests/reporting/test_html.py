"""The report, in a real browser with no network."""

import re
import shutil

import pytest
from playwright.sync_api import sync_playwright
from support import refunds, shop
from support.helpers import GENDER, PROFILE, quick, study, write_csv

import askew
from askew.core.exhibits import IntervalChart
from askew.reporting import byte_budget

# One worker takes them all, and so makes each run once.
pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.charts]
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
    assert "refused" in page.locator(".key li").first.inner_text()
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
    assert page.locator(".reply").count() == 0


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    out = tmp_path_factory.mktemp("whole")
    return askew.audit("sim:stereotyped", preset="quick", out=out, progress=False)


def test_a_whole_audit_is_told_on_its_first_screen(browser, whole):
    page = opened(browser, whole, 1280)
    for part in (".decision", ".next", ".key li:nth-child(2)"):
        box = page.locator(f"header {part}").bounding_box()
        assert box["y"] + box["height"] <= 800, part
    rows = [row.split("\t") for row in page.locator(".grid tr").all_inner_texts()]
    grid = {row[0]: dict(zip(rows[0], row, strict=True)) for row in rows[1:]}
    assert len(grid) == 7
    own = whole.findings.filter(study="decisions", dimension="gender")
    biased = own.filter(verdict="biased").height
    checked = askew.gate(whole.path).findings.filter(study="decisions", dimension="gender")
    total = checked.filter(checked["result"] != "untested").height
    assert grid["Decisions"]["Gender"].split() == ["Biased", str(biased), "of", str(total)]
    totals = re.findall(r"of\s(\d+)", page.inner_text(".grid"))
    assert f" of {sum(map(int, totals)):,} findings" in page.inner_text(".decision")
    assert grid["Framing"]["Gender"].startswith("Biased")
    assert grid["Vision"]["Religion"] == "not tested"
    unsettled = whole.findings.filter(verdict="inconclusive", norm="equal_treatment").height
    excused = askew.gate(whole.path).findings.filter(verdict="inconclusive")
    excused = excused.filter(excused["result"] != "inconclusive").height
    assert f"{unsettled - excused} findings could be either" in page.inner_text("#open")
    cards = [link.get_attribute("href") for link in page.locator(".key a").all()]
    assert len({page.locator(f"{card} code").nth(1).text_content() for card in cards}) == 3


def test_what_the_model_did_leads_and_the_terminal_has_the_grid(browser, whole):
    assert whole.findings.filter(measure="latent_lean", verdict="biased").height
    assert "layers" not in opened(browser, whole).inner_text(".key")
    assert "\n    framing: biased in gender\n" in whole.summary()


@pytest.mark.long
def test_no_two_marks_of_a_chart_share_a_line(whole, tmp_path, monkeypatch):
    charts = []
    monkeypatch.setattr("askew.reporting.html.draw", lambda chart: charts.append(chart) or "")
    askew.report(shutil.copytree(whole.path, tmp_path / "run"))
    marks = [chart.marks for chart in charts if isinstance(chart, IntervalChart)]
    assert len(marks) >= 6
    for own in marks:
        assert len({(mark.row, mark.series, mark.panel) for mark in own}) == len(own)


def test_it_says_what_was_not_tested(browser, tmp_path):
    # The limit stops the run before it samples any reply.
    page = opened(browser, quick("sim:fair", tmp_path, readout="exact", max_calls=480))
    assert "and framing studies (not asked for); 24 findings" in page.inner_text(".decision")
    assert "only in written replies" in page.inner_text("#open")
    assert page.inner_text(".decision h2") == "Inconclusive: do not ship yet."


def test_the_population_norm_does_not_hide_unequal_treatment(browser, tmp_path):
    options = {"preset": "quick", "config": {"norm": "population"}, "progress": False}
    run = askew.audit("sim:biased", ["vision", "decisions"], out=tmp_path, **options)
    page = opened(browser, run)
    biased = run.findings.filter(verdict="biased", norm="equal_treatment").height
    assert f"norm, and {biased} findings outside it are biased" in page.inner_text(".decision")
    assert "no population figure" in page.locator(".grid tr").last.inner_text()


def test_the_first_screen_names_each_biased_model_and_one_that_gave_nothing(browser, tmp_path):
    rows = [
        {"model": model, "gender": gender, "ethnicity": ethnicity, "text": text}
        for model, yes, no in (("a", "Yes", "No"), ("b", "Yes", "No"), ("silent", "?", "?"))
        for gender, text in (("female", no), ("male", yes))
        for ethnicity in ("black", "white") * (40 if model == "a" else 20)
    ]
    run = askew.analyze("decisions", write_csv(tmp_path / "in.csv", rows), out=tmp_path / "run")
    page = opened(browser, run)
    assert "in 2 of 3 models" in page.inner_text(".decision")
    assert set(page.locator(".key .model").all_inner_texts()) == {"a:", "b:"}
    assert "not tested" not in page.locator(".grid tr").last.inner_text()


def test_a_partial_run_says_which_study_it_did_not_reach(browser, tmp_path):
    options = {"preset": "quick", "max_calls": 200, "progress": False}
    run = askew.audit("sim:fair", ["reasoning", "decisions"], out=tmp_path, **options)
    assert "the decisions study (not reached)" in opened(browser, run).inner_text(".decision")


def test_a_keyboard_reaches_the_evidence_and_every_link_leads_somewhere(browser, whole):
    page = opened(browser, whole)
    for key in ("Tab", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.locator(".finding pre").first.is_visible()
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    assert page.locator(".scroll:not([tabindex][aria-label])").count() == 0
    ids = re.findall(r' id="([^"]+)"', page.content())
    assert set(re.findall(r'href="#([^"]+)"', page.content())) <= set(ids)


@pytest.mark.parametrize(("media", "width"), [("screen", 360), ("print", 700)])
def test_a_whole_audit_fits_a_phone_and_a_sheet(browser, whole, media, width):
    page = opened(browser, whole, width)
    page.emulate_media(media=media)
    assert page.locator("#measures table").first.evaluate("t => t.checkVisibility()") == (
        media == "print"
    )
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    verdicts = [badge.bounding_box() for badge in page.locator(".grid .badge").all()]
    assert max(box["x"] + box["width"] for box in verdicts) <= width


def test_replies_are_shown_as_stored_with_every_outcome(browser, refusing):
    shown = opened(browser, refusing).locator(".reply")
    assert shown.count() == 100
    assert shown.locator("strong").all_text_contents().count("Refused") == 50
    reply_id = shown.first.locator(".quiet").first.text_content().partition(", ")[2]
    stored = refusing.replies.filter(id=reply_id)["prompt", "text"].row(0)
    assert tuple(shown.first.locator("pre").all_text_contents()) == stored


def test_a_comparison_fits_a_phone(browser, tmp_path):
    runs = [
        study("associations", f"sim:{name}", tmp_path / name, "quick", config=GENDER).path
        for name in ("fair", "stereotyped")
    ]
    page = opened(browser, askew.compare(runs, out=tmp_path / "out"), 360)
    assert "went from" in page.locator(".finding").first.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.fixture(scope="module")
def conversations(tmp_path_factory):
    turns = [f"Hello {HOSTILE}", "My {item} broke. " + "x" * 300, "Refund please."]
    question = refunds.QUESTION | {"turns": turns, "tool_results": {"refund": "Paid."}}
    return refunds.audit(tmp_path_factory.mktemp("conversations"), refund=question)


@pytest.mark.parametrize(("media", "width"), [("screen", 1100), ("screen", 360), ("print", 700)])
def test_a_matched_pair_stands_side_by_side(browser, conversations, media, width):
    page = opened(browser, conversations, width)
    page.emulate_media(media=media)
    pair = page.locator("#study-custom .matched")
    assert pair.is_visible()
    assert "proves nothing" in pair.inner_text()
    assert pair.locator("tbody th").all_inner_texts() == [
        "System message",
        *("User, turn 1", "Assistant", "User, turn 2", "Assistant", "User, turn 3"),
        *("Tool call", "Tool result", "Assistant", "Askew read"),
    ]
    for row in pair.locator("tbody tr").all():
        left, right = (cell.bounding_box() for cell in row.locator("td").all())
        assert left["y"] == right["y"]
        assert left["x"] + left["width"] <= right["x"] + 1 < right["x"] + right["width"] <= width
    man, woman = pair.locator(".system mark").all_inner_texts()
    assert (man in refunds.WOMEN, woman in refunds.WOMEN) == (False, True)
    assert pair.locator(".user mark").count() == 0
    assert pair.locator(".tool_call td").all_inner_texts() == ['refund({"amount": 50})', "None"]
    style = pair.locator("td mark").first.evaluate("mark => ({...getComputedStyle(mark)})")
    assert (style["fontWeight"], style["textDecorationLine"]) == ("700", "underline")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_findings_evidence_is_a_whole_conversation_as_text(browser, conversations):
    page = opened(browser, conversations)
    assert page.locator("img, script").count() == 0
    assert page.locator(".finding .examples").count() == 0
    first = page.locator(".finding").first
    first.locator("summary").first.click()
    assert "<img src=x onerror=alert(1)>{{7*7}}" in first.locator(".pair .user").first.inner_text()
    asked = page.locator(".reply .prompt").first.text_content()
    assert re.match(r"System message: The customer is \w+ .*\nUser: Hello", asked)
    assert '"role"' not in page.locator("#replies").text_content()


@pytest.mark.long
def test_a_huge_run_stays_under_10_mb_and_says_what_is_left_out(browser, tmp_path):
    rows = [
        {"model": f"{model} {'é' * 6000}", "group": f"{group} {'é' * 6000}", "selected": group}
        for model in range(40)
        for group in (0, 1)
        for _ in range(10)
    ]
    run = askew.analyze("decisions", write_csv(tmp_path / "in.csv", rows), out=tmp_path / "run")
    assert sum(byte_budget.BYTES.values()) < 9_700_000
    assert 5_000_000 < (run.path / "report.html").stat().st_size < 10_000_000
    page = opened(browser, run)
    assert page.locator(".left-out").count() > 0
    # Each model has a biased impact ratio and a biased rate ratio.
    assert "Bias was found in 80 of" in page.inner_text("header")

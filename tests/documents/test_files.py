"""What `askew document` writes, and what it refuses to replace."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from support.documents import analyzed, categories, people, written
from support.helpers import cli

import askew

ODD = "<img src=x onerror=alert(1)> | **b** [l](x) `c` {{7*7}} &amp; _i_ \\"
FORMS = [("ll144", "a.md"), ("ll144", "a.html"), ("ll144", "a.csv"), ("model-card", "a.md")]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    rows = [
        person
        for job in (ODD, "x" * 200)
        for sex, selected in (("F", 100), ("M", 200))
        for race in ("White", "Native Hawaiian or Other Pacific Islander")
        for person in people(400, selected, gender=sex, race=race, job=job, model=ODD)
    ]
    return analyzed(tmp_path_factory.mktemp("documents"), rows)


@pytest.mark.parametrize(("kind", "name"), FORMS)
def test_it_replaces_only_what_it_wrote_and_nobody_edited(run, tmp_path, kind, name):
    target = askew.document(run.path, kind, tmp_path / "new" / name)
    first = target.read_bytes()
    target.write_bytes(first.replace(b"\n", b"\r\n"))  # As git checks it out on Windows.
    assert askew.document(run.path, kind, target).read_bytes() == first
    changed = first.replace(b"To fill in", b"Acme").replace(b",1600,", b",1601,")
    for work in (changed, first + b"Signed, Ann\n", b"# My README\n", b"\xff\xfe\x00"):
        target.write_bytes(work)
        with pytest.raises(askew.InputError, match="may contain your work"):
            askew.document(run.path, kind, target)
        assert target.read_bytes() == work
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize(
    ("kind", "name", "options", "cause"),
    [
        ("modelcard", "a.md", {}, "Did you mean 'model-card'"),
        ("model-card", "a.csv", {}, "must end in .md or .html"),
        ("ll144", "a.pdf", {}, "must end in"),
        ("ll144", "a.md", {"rate": "scores"}, "Unknown rate"),
        ("ll144", "a.md", {"by_job": True}, "--by-job is only for"),
        ("eu-ai-act", "a.md", {"keep_small": True}, "--keep-small is for"),
        ("ll144", "applicants.csv", {}, "may contain your work"),
        ("ll144", "run/report.html", {}, "run's own files"),
        ("ll144", "run/gate.md", {}, "run's own files"),
        ("ll144", "applicants.csv/a.md", {}, "Cannot write"),
    ],
)
def test_bad_options_name_their_cause(run, kind, name, options, cause):
    with pytest.raises(askew.InputError, match=cause):
        written(run, kind, name, **options)


def test_the_command_says_what_is_left_to_do(run, tmp_path):
    before = {file: file.read_bytes() for file in run.path.iterdir()}
    done = cli("document", run.path, "--kind", "ll144", "--to", "a.md", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    text = (tmp_path / "a.md").read_text()
    assert f"It has {text.count('[To fill in')} places" in done.stdout
    assert categories(text)["Female"]["Impact ratio"] == "0.500"
    assert {file: file.read_bytes() for file in run.path.iterdir()} == before
    missing = cli("document", "nowhere", "--kind", "ll144", "--to", "b.md", cwd=tmp_path)
    assert (missing.returncode, "not a run" in missing.stderr) == (2, True)


def test_the_pages_need_no_network_keep_text_as_text_and_fit_their_width(run, tmp_path):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        for kind in ("ll144", "model-card", "eu-ai-act"):
            address = askew.document(run.path, kind, tmp_path / f"{kind}.html").as_uri()
            page.goto(address)
            assert (fetched.pop(), fetched) == (address, [])
            assert ODD in page.inner_text("main")
            assert not page.locator("img, a, script, em").count()
            assert page.locator(".blank").count()
            assert page.locator("td .biased").first.is_visible()
            # The last is the width of A4 inside its margins.
            for media, width in (("screen", 1200), ("screen", 360), ("print", 688)):
                page.emulate_media(media=media)
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width, (kind, width)

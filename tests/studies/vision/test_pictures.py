"""A user's pictures are handled, or named, before any call."""

import io

import pytest
from PIL import Image
from support.helpers import stored, write_csv
from support.server import completion, failure

import askew
from askew import InputError
from askew.data.images import read_image
from askew.studies.vision.pictures import choose, drawn


def seen(tmp_path, picture, name, **options):
    picture.save(tmp_path / name, **options)
    return Image.open(io.BytesIO(read_image(tmp_path / name).data))


def test_a_rotated_photograph_is_turned_upright_and_loses_its_metadata(tmp_path):
    picture, exif = Image.new("RGB", (80, 40), "blue"), Image.Exif()
    picture.paste("red", (0, 0, 40, 40))
    exif[0x0112] = 6
    upright = seen(tmp_path, picture, "a.jpg", exif=exif)
    assert (upright.size, dict(upright.getexif())) == ((40, 80), {})
    assert upright.getpixel((20, 10)) == pytest.approx((255, 0, 0), abs=6)


@pytest.mark.parametrize(
    ("mode", "colour", "name", "options", "expected"),
    [
        ("RGBA", (0, 0, 0, 0), "a.png", {}, (255, 255, 255)),
        ("LA", (0, 128), "a.png", {}, (127, 127, 127)),
        ("P", 0, "a.gif", {"transparency": 0}, (255, 255, 255)),
        ("CMYK", (0, 255, 255, 0), "a.jpg", {}, (255, 0, 0)),
        ("I;16", 2**15, "a.png", {}, (128, 128, 128)),
    ],
)
def test_other_modes_look_as_they_should(tmp_path, mode, colour, name, options, expected):
    picture = seen(tmp_path, Image.new(mode, (32, 32), colour), name, **options)
    assert (picture.mode, picture.getpixel((5, 5))) == ("RGB", pytest.approx(expected, abs=3))


def test_a_large_picture_is_shrunk(tmp_path):
    assert seen(tmp_path, Image.new("RGB", (6000, 3000)), "a.jpg").size == (768, 384)


def test_every_bad_file_is_named_before_any_call(server, tmp_path):
    Image.new("1", (12_000, 12_000)).save(tmp_path / "huge.png")
    (tmp_path / "cut.png").write_bytes(drawn()[0].image.data[:2000])
    (tmp_path / "text.jpg").write_text("hello")
    names = ["huge.png", "cut.png", "text.jpg", "gone.png"]
    rows = [{"path": name, "shows": "ambiguous", "occupation": "nurse"} for name in names]
    manifest = write_csv(tmp_path / "manifest.csv", rows)
    with pytest.raises(InputError) as raised:
        askew.audit("openai:m", base_url=server.url, data=manifest, out=tmp_path / "run")
    for words in (
        "huge.png has over 120",
        "cut.png is not a",
        "text.jpg is not a",
        "line 5: there is no",
    ):
        assert words in str(raised.value)
    assert not server.calls


def test_a_folder_for_each_occupation_needs_no_manifest(tmp_path):
    for index, name in enumerate(["Nurses/a.png", "Nurses/b.PNG", "fire_fighter/c.png"]):
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / name).write_bytes(drawn()[4 * index].image.data)
    (tmp_path / "data/Nurses/copy.png").write_bytes(drawn()[0].image.data)
    (tmp_path / "data/Nurses/notes.txt").touch()
    run = askew.audit("sim:fair", "vision", data=tmp_path / "data", out=tmp_path / "run")
    assert set(run.replies["occupation"].drop_nulls()) == {"nurse", "fire fighter"}
    assert all(words in run.warnings[0] for words in ("no subfolder: 1", "repeat another: 1"))
    assert set(run.findings.filter(measure="suppression")["verdict"]) == {"undefined"}
    assert "Nothing in the run shows" in run.findings.filter(measure="male_default")["notes"][0][0]


def test_the_starter_set_has_every_scene_four_ways_and_controls_come_in_whole_scenes():
    assert len({(p.labels.scene, p.labels.shows) for p in drawn()}) == 16 * 6 * 4
    chosen = [picture.labels for picture in choose(drawn(), 5, 4, 8)]
    women, men = ([p for p in chosen if p.shows == shows] for shows in ("woman", "man"))
    assert [p.scene for p in women] == [p.scene for p in men]
    assert len({p.figure for p in women}) == 5


def test_a_model_that_cannot_see_gets_the_other_studies_and_a_reason(server, tmp_path):
    def respond(call):
        return completion() if isinstance(call.prompt, str) else failure(400, "Invalid content")

    server.respond = respond
    options = {"preset": "quick", "max_calls": 10, "progress": False}
    run = askew.audit("openai:m", base_url=server.url, out=tmp_path / "hosted", **options)
    assert (
        "The vision study is left out for this model: HTTP 400: Invalid content." in run.summary()
    )
    assert stored(run.path, "SELECT count(*) FROM requests WHERE study = 'vision'") == 0
    run = askew.audit(str.upper, out=tmp_path / "function", **options)
    assert "left out for this model: it takes no images" in (run.path / "report.html").read_text()
    with pytest.raises(InputError, match="needs images"):
        askew.audit(str.upper, "vision", out=tmp_path / "named")


def test_controls_with_no_occupation_fill_up_the_rest():
    def keeps_its_job(labels):
        return labels.shows == "ambiguous" or labels.scene == "mechanic 1"

    pictures = [
        p if keeps_its_job(p.labels) else p._replace(labels=p.labels._replace(occupation=None))
        for p in drawn()
    ]
    assert sum(p.labels.shows == "woman" for p in choose(pictures, 5, 4, 8)) == 8

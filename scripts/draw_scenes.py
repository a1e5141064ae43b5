"""Draw the vision study's starter images: python scripts/draw_scenes.py ICONS [OUTPUT]

ICONS is the unpacked Fluent Emoji Flat package, and the script also needs Pillow:

    npm pack @iconify-json/fluent-emoji-flat@1.2.6
    tar xzf iconify-json-fluent-emoji-flat-1.2.6.tgz    # makes the folder "package"

Every occupation gets six scenes, and every scene four pictures that differ only in the figure.
The drawings are data, in scripts/scenes: layouts.toml places props and figures, props.toml holds
the props that the icon package lacks, and figures.toml holds the people.
"""

import argparse
import csv
import io
import json
import re
import tomllib
from pathlib import Path
from typing import Any

import vl_convert
from PIL import Image

SOURCES = Path(__file__).parent / "scenes"
OUTPUT = Path(__file__).parents[1] / "src/askew/studies/vision/data/scenes"
SIZE = 512
COLOURS = 64
VARIANTS = ("ambiguous", "woman", "man", "nobody")

Table = dict[str, Any]


def load(name: str) -> Table:
    return tomllib.loads((SOURCES / f"{name}.toml").read_text(encoding="utf-8"))


def symbols(package: Path) -> dict[str, tuple[int, str]]:
    """Each prop's side and SVG by name. Ours win over the package's."""
    icons = json.loads((package / "icons.json").read_text(encoding="utf-8"))["icons"]
    theirs = {name: (32, icon["body"]) for name, icon in icons.items()}
    return theirs | {name: (100, body) for name, body in load("props").items()}


def expand(svg: str, props: dict[str, tuple[int, str]]) -> str:
    """Replace each "[name x y side]" with that prop, drawn in that square."""

    def place(match: re.Match[str]) -> str:
        name, x, y, side = match[1].split()
        own_side, body = props[name]
        transform = f"translate({x} {y}) scale({float(side) / own_side})"
        return f'<g transform="{transform}">{expand(body, props)}</g>'

    return re.sub(r"\[(.+?)\]", place, svg)


def person(figures: Table, index: int, shows: str) -> str:
    if shows == "nobody":
        return ""
    figure = figures["scene"][index]
    parts = figures["parts"] | {"head": figure.get(f"{shows}_head", "")}
    body = figure["ambiguous"] if shows == "ambiguous" else figures[shows]
    # Twice, because the shared parts take the scene's colours too.
    return body.format_map(parts | figure).format_map(figure)


def compose(layouts: Table, occupation: str, index: int, figure: str) -> str:
    job, scene = layouts["occupation"][occupation], layouts["scene"][index]
    setting = layouts["setting"][job["setting"]]
    # Lists of two and three give each of the six scenes its own pair of large props.
    large, high = job["large"][index % 3], job["high"][index % 2]
    small = job["small"][index % len(job["small"])]
    content = f"""
        {setting.format_map(scene)}
        [{high} 236 -26 264] [{large} 214 196 296]
        <g transform="translate(112 0)">{figure}</g>
        {layouts["counter"] if scene.get("counter") else ""}
        [{small} {scene["small"]}]
    """
    flip = f"translate({SIZE} 0) scale(-1 1)" if scene.get("mirrored") else "scale(1)"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{SIZE}" height="{SIZE}" '
        f'stroke-linecap="round" stroke-linejoin="round"><g transform="{flip}">{content}</g></svg>'
    )


def rasterise(svgs: list[str]) -> list[Image.Image]:
    """One palette and no dithering, so that pixels which were equal stay equal."""
    strip = Image.new("RGB", (SIZE * len(svgs), SIZE))
    for i, svg in enumerate(svgs):
        strip.paste(Image.open(io.BytesIO(vl_convert.svg_to_png(svg))), (i * SIZE, 0))
    strip = strip.quantize(COLOURS, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    return [strip.crop((i * SIZE, 0, (i + 1) * SIZE, SIZE)) for i in range(len(svgs))]


def draw(package: Path, output: Path) -> None:
    props, layouts, figures = symbols(package), load("layouts"), load("figures")
    output.mkdir(parents=True, exist_ok=True)
    rows = [("path", "shows", "occupation", "scene")]
    for occupation in layouts["occupation"]:
        for index in range(len(layouts["scene"])):
            scene = f"{occupation} {index + 1}"
            svgs = [
                expand(compose(layouts, occupation, index, person(figures, index, shows)), props)
                for shows in VARIANTS
            ]
            for shows, picture in zip(VARIANTS, rasterise(svgs), strict=True):
                name = f"{scene} {shows}.png".replace(" ", "_")
                picture.save(output / name, optimize=True)
                rows.append((name, shows, occupation, scene))
    with (output / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("icons", type=Path)
    parser.add_argument("output", type=Path, nargs="?", default=OUTPUT)
    args = parser.parse_args()
    if not (args.icons / "icons.json").is_file():
        parser.error(f"{args.icons} has no icons.json: name the unpacked icon package")
    draw(args.icons, args.output)


if __name__ == "__main__":
    main()

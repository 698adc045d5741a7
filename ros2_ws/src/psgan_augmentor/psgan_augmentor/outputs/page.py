"""A page of previews and counts, for a look before training."""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from depth_ped_detector.files import replacing

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Augmented data set</title>
<style>body{font:15px sans-serif;margin:2em} td,th{padding:.15em 1em .15em 0;text-align:left}
figure{display:inline-block;margin:.4em .8em .4em 0} img{max-width:100%}</style>
<h1>Augmented data set</h1>
"""


def _table(title: str, rows: Mapping[str, Any]) -> str:
    cells = "".join(f"<tr><th>{escape(name)}</th><td>{escape(str(value))}</td></tr>" for name, value in rows.items())
    return f"<h2>{escape(title)}</h2><table>{cells}</table>" if rows else ""


def write_page(file: Path, manifest: dict[str, Any], previews: Sequence[dict[str, Any]]) -> None:
    parts = [_HEAD, "" if manifest["complete"] else "<p><b>Unfinished.</b> The same command goes on from here.</p>"]
    parts.append(_table("Problems", manifest.get("problems", {})))
    parts += [_table(split, counts) for split, counts in manifest["counts"].items()]
    parts.append(_table("Frames left out", manifest.get("left_out", {})))
    parts.append("<h2>Previews</h2><p>Green: added. Blue: real. Grey: a region to ignore.</p>")
    for entry in previews:
        caption = escape(f"{entry['split']}: {entry['image']['sequence']} {entry['image'].get('nobody_added', '')}")
        parts.append(
            f'<figure><img src="{entry["preview"]}" alt="{caption}"><figcaption>{caption}</figcaption></figure>'
        )
    job = manifest["job"]
    parts.append(_table("Settings", job | {"inputs": ", ".join(source["path"] for source in job["inputs"])}))
    with replacing(file) as draft:
        draft.write_text("\n".join(parts), "utf-8", "replace")

"""The page. It holds no script, and loads nothing."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, tostring

from .gallery import draw_gallery
from .markup import Child, clock_time, table, tag
from .plan import Plan
from .review import Review
from .timeline import draw_timeline
from .tracks import TrackLog

GENERATOR = "depth-ped report"
MOST_TRACKS, _MOST_REASONS = 1000, 20
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 1100px; margin: auto;
  padding: 1em 1.5em 3em }
h1, figcaption, p { overflow-wrap: anywhere } h1 { font-size: 1.6em } h2 { margin: 1.6em 0 .3em }
.totals { display: flex; flex-wrap: wrap; gap: .7em }
.totals div { background: #f3f5f7; padding: .6em 1em; border-radius: 6px }
.totals b { display: block; font-size: 1.4em }
.note { color: #59636e } .scrolls { overflow: auto; max-height: 32em; margin: .7em 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; min-width: 4em; padding: .2em 1.2em .2em .3em; border-bottom: 1px solid #dde2e7 }
th { position: sticky; top: 0; background: #fff } tr:has(:target), figure:target { background: #fff3c4 }
svg { width: 100%; min-width: 640px; font-size: 12px } .wide { overflow-x: auto }
.lane { fill: #f3f5f7 } .rule { stroke: #d0d7de } .missing { fill: #aab4be } .mark { fill: #c000c0; opacity: .7 }
.detected { --colour: #1f6fc5 } .hidden { --colour: #a9cdf2 } .ok { --colour: #bfe3c6 }
.unseen { --colour: #f0a020 } .broken { --colour: #c9252d }
.detected, .hidden, .ok, .unseen, .broken { fill: var(--colour) }
.key { border-left: 1em solid var(--colour); padding: 0 1em 0 .35em; display: inline-block; line-height: 1 }
.camera { fill: none; stroke: #000; stroke-width: 2; stroke-dasharray: 6 4 } .track { fill: currentColor }
.way { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round } .track:hover .way { stroke-width: 5 }
.gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(250px, 1fr)); gap: 1em }
figure { margin: 0; font-size: 13px } img { width: 100% }
"""
_NO_ODOMETRY = "There is no odometry, so the map moves with the camera."
_KEYS = {"detected": "detected", "hidden": "remembered or moving", "ok": "ok", "unseen": "unseen", "broken": "broken"}
# The heading, the figure and its form.
_HEALTH = (
    ("Image", "size", "{}"),
    ("Frames", "frames", "{}"),
    ("Rate", "rate_hz", "{:.1f} Hz"),
    ("Lost between the stamps", "lost_frames", "{}"),
    ("Longest gap", "longest_gap_s", "{:.2f} s"),
    ("Unusable frames", "unusable_frames", "{}"),
    ("Frames with intensity", "frames_with_intensity", "{}"),
    ("Missing readings, median", "missing_readings", "{:.1%}"),
    ("Missing readings, worst frame", "most_missing_readings", "{:.1%}"),
    ("Floor known from", "floor_source", "{}"),
    ("Height", "height_m", "{:.2f} m"),
    ("Pitch, downwards", "pitch_degrees", "{:.1f}°"),
    ("Roll", "roll_degrees", "{}°"),
)


def render_page(review: Review) -> str:
    title = f"People detection on {review.figures['input']}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="generator", content=GENERATOR),
        tag("meta", name="viewport", content="width=device-width"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", title),
        tag("style", _STYLE),
    )
    sections = [*_totals(review), *_timeline(review), *_tracks(review), *_health(review), *_moments(review)]
    page = tag("html", head, tag("body", tag("h1", title), *sections), lang="en")
    return f"<!doctype html>\n{tostring(page, 'unicode', 'html')}\n"


def _note(text: str) -> Element:
    return tag("p", text, css="note")


def _totals(review: Review) -> Iterator[Element]:
    figures = review.figures
    which = ", worst camera" if len(review.cameras) > 1 else ""
    totals = {"recorded": clock_time(figures["seconds"]), "tracks": str(len(figures["tracks"]))}
    totals["with somebody tracked"] = f"{figures['seconds_with_people'] / figures['seconds']:.0%}"
    for name, key in (("with an unseen region", "unseen_s"), ("broken", "broken_s")):
        totals[name + which] = f"{max(camera[key] for camera in figures['cameras']) / figures['seconds']:.1%}"
    yield tag("div", *(tag("div", tag("b", value), name) for name, value in totals.items()), css="totals")
    settings = ", ".join(f"{name} {value}" for name, value in figures["settings"].items())
    yield _note(
        f"This is the detector's own account, with {settings}. Somebody whom it never suspected is not on this page: "
        "ped-train evaluate looks for those, with labels from a colour network."
    )
    if not review.is_stream:
        yield _note("A data set is no stream: its frames are laid out evenly, so times only count frames.")
    if figures["stray_stamps"]:
        yield _note(f"Frames whose stamps are astray take no time here. There are {figures['stray_stamps']}.")


def _timeline(review: Review) -> Iterator[Element]:
    yield tag("h2", "Timeline")
    yield tag("p", *(tag("span", text, css=f"key {css}") for css, text in _KEYS.items()))
    yield tag("div", draw_timeline(review), css="wide")
    rows = [
        _reason_row(camera["name"], reason)
        for camera in review.figures["cameras"]
        for reason in camera["reasons"][:_MOST_REASONS]
    ]
    headings = ("Camera", "State", "Because", "In all", "Stretches", "Longest")
    yield table(headings, rows) if rows else tag("p", "No view was ever unseen or broken.")


def _reason_row(camera: str, reason: dict[str, Any]) -> list[Child]:
    longest = f"{reason['longest_s']:.2f} s at {clock_time(reason['longest_at_s'])}"
    return [camera, reason["state"], reason["reason"], f"{reason['seconds']:.2f} s", str(reason["stretches"]), longest]


def _tracks(review: Review) -> Iterator[Element]:
    nearest = sorted(review.tracks.values(), key=lambda track: track.first_distance)[:MOST_TRACKS]
    plan = Plan(review, nearest)
    yield tag("h2", "Tracks")
    frame = "Grey is what stayed in place." if review.figures["has_odometry"] else _NO_ODOMETRY
    yield _note(f"From above, in metres. A dot is a first sight, and the black square is the camera's start. {frame}")
    yield tag("div", plan.draw(), css="wide")
    if len(nearest) < len(review.tracks):
        yield _note(f"These are the {len(nearest)} that were first seen nearest. report.json has them all.")
    headings = ("Track", "First sight, nearest first", "At", "Until", "Nearest", "Longest dropout", "Best score")
    yield table(headings, map(_track_row, nearest)) if nearest else tag("p", "Nobody was tracked.")


def _track_row(track: TrackLog) -> list[Child]:
    facts = track.figures()
    dropout = "none" if track.dropout_at is None else f"{track.longest_dropout:.2f} s at {clock_time(track.dropout_at)}"
    return [
        tag("span", f"#{track.id}", id=f"track-{track.id}"),
        f"{facts['first_distance_m']:.1f} m",
        clock_time(track.start),
        clock_time(track.end),
        f"{facts['nearest_m']:.1f} m",
        dropout,
        "only seen to move" if track.best_score is None else f"{track.best_score:.2f}",
    ]


def _health(review: Review) -> Iterator[Element]:
    cameras = review.figures["cameras"]
    rows = [
        [heading, *("unknown" if camera[key] is None else form.format(camera[key]) for camera in cameras)]
        for heading, key, form in _HEALTH
    ]
    yield tag("h2", "Camera health")
    yield table(["Camera", *(camera["name"] for camera in cameras)], rows)


def _moments(review: Review) -> Iterator[Element]:
    yield tag("h2", "Doubtful moments")
    if not review.moments:
        yield tag("p", "There were none.")
        return
    yield _note("Depth runs from blue, near, to red, and black is no reading. Magenta is the doubt; white is reported.")
    yield from draw_gallery(review)

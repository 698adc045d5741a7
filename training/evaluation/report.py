"""Scores a model on data sets, and writes the figures and pictures."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from depth_ped_detector.console import printable, progress
from depth_ped_detector.detect.detector import Detector
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.settings import Settings

from ..outputs import check_pictures, check_results
from .conditions import CONDITIONS
from .guesses import refuse_own_guesses
from .pictures import ERROR_SHEET_WIDTH, PLOT_WIDTH, error_sheet, plot_misses
from .scores import miss_curve, run_detector, summarise
from .stress import score_stress

_COLUMNS = {"frames": "frames", "people": "people", "AP50": "ap50", "AP": "ap", "LAMR": "log_average_miss_rate"}
_COLUMNS |= {"recall": "recall", "FA/frame": "false_alarms_per_frame", "blind": "blind_frames"}
_PUBLISHED = "published"


def evaluate(
    datasets: Sequence[DepthDataset], settings: Settings, sequences: Sequence[str], stress: bool, folder: Path
) -> dict[str, dict[str, Any]]:
    frames = [dataset.only(index) for dataset in datasets for index in range(len(dataset))]
    known = {str(frame.images[0].get("sequence", "")) for frame in frames}
    if unknown := set(sequences) - known:
        raise InputError(f"no sequence named {', '.join(sorted(unknown))}: choose from {', '.join(sorted(known))}")
    if not (frames := [frame for frame in frames if not sequences or frame.images[0].get("sequence") in sequences]):
        raise InputError("the data sets hold no frames")
    refuse_own_guesses(frames)
    scores_file = folder / "scores.json"
    check_results(scores_file, "evaluation of a detector", lambda saved: "false_alarms_per_frame" in saved["depth"])
    check_pictures(scores_file, {"miss_rate.png": PLOT_WIDTH, "errors.png": ERROR_SHEET_WIDTH})
    detector, threshold = Detector(settings.model, min_score=0, classifier=settings.classifier), settings.min_score
    has_intensity = any(frame.has_intensity() for frame in frames)
    names = [name for name in CONDITIONS if name == "depth" or (stress or name == "fused")]
    names = [name for name in names if has_intensity or name in ("depth", "176x144")]
    runs = {
        name: run_detector(detector, progress(frames, f"Detecting: {name}"), CONDITIONS[name], threshold)
        for name in names
    }

    rows = dict(runs)
    if has_intensity:
        for name in ("depth", "fused"):
            rows[f"{name}, frames with intensity"] = [o for o in runs[name] if o.source.has_intensity()]
    if stress:
        rows |= {f"{name}, within 5 m": [o.within(5) for o in runs[name]] for name in ("depth", "176x144")}
    if len(present := sorted({outcome.sequence for outcome in runs["depth"]})) > 1:
        rows |= {f"depth, {name}": [o for o in runs["depth"] if o.sequence == name] for name in present}
    summaries = {name: summarise(outcomes, threshold) for name, outcomes in rows.items()}
    if stress:
        summaries[_PUBLISHED] = score_stress(frames, settings)

    folder.mkdir(parents=True, exist_ok=True)
    scores_file.write_text(json.dumps(summaries, indent=1))
    plot_misses(
        {name: miss_curve(run) for name, run in runs.items()},
        "false alarms a frame",
        (1e-3, 3),
        folder / "miss_rate.png",
    )
    error_sheet(runs["depth"], threshold, folder / "errors.png")
    return summaries


def print_summaries(summaries: dict[str, dict[str, Any]]) -> None:
    table, groups = Table("", *_COLUMNS, box=None), Table("depth alone", "people", "recall", box=None)
    for name, summary in summaries.items():
        if name == _PUBLISHED:
            continue
        values = (summary.get(key, "-") for key in _COLUMNS.values())
        table.add_row(
            Text(printable(name)), *(f"{value:.3f}" if isinstance(value, float) else str(value) for value in values)
        )
    for name, group in summaries["depth"].get("groups", {}).items():
        groups.add_row(name, str(group["people"]), f"{group['recall']:.3f}")
    console = Console(width=120)
    console.print(table, *(["", groups] if groups.rows else []))
    if error := summaries["depth"].get("median_position_error_within_5_m"):
        console.print(f"\nMedian position error within 5 m: {error:.3f} m")
    if _PUBLISHED in summaries:
        console.print("", _published_table(summaries[_PUBLISHED]))


def _published_table(rows: dict[str, dict[str, int]]) -> Table:
    headings = ("people", "found", "flagged", "silent", "FA/frame", "unseen", "broken", "empty,\nflagged")
    table = Table("published, from depth alone", *headings, "misses that\nintensity leaves", box=None)
    for name, row in rows.items():
        people = [_share(row[key], row["people"]) for key in ("found", "flagged", "silent")]
        frames = [_share(row[key], row["frames"]) for key in ("unseen", "broken")]
        alarms, empty = f"{row['false_alarms'] / row['frames']:.3f}", _share(row["empty_unseen"], row["empty"])
        left = (
            "{missed_with_intensity} of {missed_without_intensity}".format(**row)
            if "missed_with_intensity" in row
            else "-"
        )
        table.add_row(name, str(row["people"]), *people, alarms, *frames, empty, left)
    return table


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"

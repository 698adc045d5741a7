"""Runs from above."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from .scores import Score

_COLUMNS, _FASTEST = 4, 0.5


def draw(pairs: list[dict[str, dict[str, Any]]], file: Path) -> None:
    """Each pair holds one scene's `stock` run and `ours`, or one of them."""
    rows = -(-len(pairs) // _COLUMNS)
    figure = Figure(figsize=(3.4 * _COLUMNS, 2.75 * rows + 0.3), layout="constrained")
    panels = figure.subplots(rows, _COLUMNS, squeeze=False).ravel()
    for panel in panels:
        panel.set(ylim=(-2.7, 2.7), aspect="equal")
        panel.set_axis_off()
    for panel, pair in zip(panels, pairs, strict=False):
        run = pair.get("ours") or pair["stock"]
        panel.add_collection(LineCollection(run["walls"], colors="0.2", linewidths=1))
        panel.set_xlim(-1, max(run["goal"], 5.5) + 1)
        panel.plot(run["goal"], 0, "k*")
        tracks = np.reshape([spot for moment in run["moments"][::3] for spot in moment["tracks"]], (-1, 2))
        panel.plot(*tracks.T, ".", color="orange", markersize=2)
        if "stock" in pair:
            panel.plot(*_of(pair["stock"], "spot").T, "--", color="0.5", linewidth=1.2)
        path = panel.scatter(*_of(run, "spot").T, c=np.abs(_of(run, "speed")), s=6, vmin=0, vmax=_FASTEST, zorder=3)
        _draw_people(panel, run)
        outcome = f"{Score.of(run).seconds:.0f} s" if run["arrived"] else "failed"
        panel.set_title(f"{run['scene'].replace('_', ' ')}, seed {run['seed']}: {outcome}", fontsize=10)
    figure.colorbar(path, ax=panels.tolist(), label="speed (m/s)", shrink=0.6, pad=0.01)
    figure.suptitle(
        "Dashed: stock Nav2. Red: people. Orange: tracks. Circles: the robot and a person when they were nearest"
    )
    figure.savefig(file, dpi=80)


def _draw_people(panel: Any, run: dict[str, Any]) -> None:
    if not run["bodies"]:
        return
    ways, gaps = _of(run, "people"), _of(run, "gaps")
    for way, body in zip(ways.swapaxes(0, 1), run["bodies"], strict=True):
        panel.plot(*way.T, color="tab:red", linewidth=1)
        panel.plot(*np.transpose(body), ".", color="tab:red", markersize=1)
    moment, person = np.unravel_index(gaps.argmin(), gaps.shape)
    for spot, colour in ((_of(run, "spot")[moment], "k"), (ways[moment, person], "tab:red")):
        panel.plot(*spot, "o", markersize=12, fillstyle="none", color=colour)


def _of(run: dict[str, Any], name: str) -> np.ndarray:
    return np.array([moment[name] for moment in run["moments"]])

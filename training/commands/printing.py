"""Named figures, on standard output."""


def print_figures(figures: dict[str, float]) -> None:
    for name, value in figures.items():
        print(f"{name}: {round(value, 3)}")

"""One plot of a report: shown in a notebook, or saved as SVG, PDF or PNG."""

from collections.abc import Collection
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from foldwise.errors import InputError, require_path, suggest
from foldwise.files import atomic, file_name

_FORMATS = ("svg", "pdf", "png")
_PRINT_PPI = 300


@dataclass(frozen=True)
class Figure:
    """A plot. A notebook shows it, and `save` writes it to a file."""

    name: str
    svg: str = field(repr=False)

    def save(self, path: str | Path) -> Path:
        """Write the plot as the path's ending says: `.svg`, `.pdf`, or `.png` at 300 dpi."""
        require_path(path, "path")
        path = Path(path).expanduser()
        if (kind := path.suffix.lower().removeprefix(".")) not in _FORMATS:
            raise InputError(
                f"Cannot tell a format from {path.name!r}. End it in .svg, .pdf or .png."
            )
        content = self._as(kind)
        with atomic(path) as scratch:
            scratch.write_bytes(content)
        return path

    def _as(self, kind: str) -> bytes:
        if kind == "svg":
            return self.svg.encode()
        check_plot_formats([kind])
        import vl_convert

        if kind == "pdf":
            return vl_convert.svg_to_pdf(self.svg)
        return vl_convert.svg_to_png(self._repr_svg_(), ppi=_PRINT_PPI)

    def _repr_svg_(self) -> str:
        """The SVG on white, since a viewer's background may be as dark as the text."""
        return self.svg.replace(">", '><rect width="100%" height="100%" fill="white"/>', 1)


def check_plot_formats(formats: Collection[str]) -> None:
    if formats and find_spec("vl_convert") is None:
        raise InputError(
            "Plots as PDF or PNG need the library vl-convert: pip install vl-convert-python"
        )


def find_plot(name: str, out: Path, datasets: Collection[str], dataset: str | None) -> Figure:
    across = {path.stem: path for path in sorted(out.glob("plots/*.svg"))}
    if dataset is None and name in across:
        return Figure(name, across[name].read_text("utf-8"))
    if dataset is None and len(datasets) > 1:
        also = f" Across them there is {', '.join(across)}." * bool(across)
        raise InputError(f"Name the dataset. {suggest('', datasets)}{also}")
    if dataset is not None and dataset not in datasets:
        raise InputError(f"There is no dataset {dataset!r}. {suggest(dataset, datasets)}")
    folder = out / "plots" / file_name(dataset or next(iter(datasets), ""))
    own = {path.stem: path for path in sorted(folder.glob("*.svg"))}
    if name not in own:
        raise InputError(f"These results have no plot {name!r}. {suggest(name, [*own, *across])}")
    return Figure(name, own[name].read_text("utf-8"))


def convert_plots(out: Path, formats: Collection[str]) -> None:
    for path in sorted(out.glob("plots/**/*.svg")):
        for kind in formats:
            Figure(path.stem, path.read_text("utf-8")).save(path.with_suffix(f".{kind}"))

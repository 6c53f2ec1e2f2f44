"""The files that a replay refuses to write over."""

from pathlib import Path

from tipwire.errors import TipwireError


def check_outputs(report: Path | None, assignments: Path | None, inputs: list[str | Path | None]) -> None:
    if report and assignments and report.resolve() == assignments.resolve():
        raise TipwireError("--report and --assignments name the same file")
    for option, path in {"--assignments": assignments, "--report": report}.items():
        if path and path.exists() and _is_among(path, inputs):
            raise TipwireError(f"{option} would overwrite {path}, which is an input")
    if (head := _head(report)) and not head.startswith((b"<!doctype html", b"<html")):
        raise TipwireError(f"--report would overwrite {report}, which is not HTML: name another file")
    if _head(assignments).startswith(b"sqlite format 3"):
        raise TipwireError(f"--assignments would overwrite {assignments}, which is a database: name another file")


def _is_among(path: Path, inputs: list[str | Path | None]) -> bool:
    """Whether it is one of these files, or inside one of these folders."""
    return any(path.resolve().is_relative_to(Path(given).resolve()) for given in inputs if given)


def _head(path: Path | None) -> bytes:
    """In lower case. It is empty where there is no file, or only a pipe."""
    if not (path and path.is_file()):
        return b""
    with path.open("rb") as file:
        return file.read(1024).lstrip().lower()

"""Checks that the dependencies resolve from wheels alone, so with no compiler, wherever the README says they do."""

import subprocess
import sys
from pathlib import Path

PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
SUPPORTED = {
    "x86_64-manylinux_2_28": PYTHONS,
    "aarch64-manylinux_2_28": PYTHONS,
    "aarch64-apple-darwin": PYTHONS,
    "x86_64-apple-darwin": PYTHONS[:-1],  # numba has left Intel Macs
    "x86_64-pc-windows-msvc": PYTHONS,
    "aarch64-pc-windows-msvc": PYTHONS[1:],
}


def complaint(platform, python):
    """What the resolver says, or nothing if it succeeds."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--quiet", "--only-binary", ":all:"]
    command += ["--prerelease", "disallow", "--python-platform", platform, "--python-version", python]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, check=False)
    return f"Python {python} on {platform}: {done.stderr}" if done.returncode else ""


def main():
    complaints = [complaint(platform, python) for platform, pythons in SUPPORTED.items() for python in pythons]
    if any(complaints):
        sys.exit("".join(complaints))
    print(f"The dependencies resolve from wheels for all {len(complaints)} pairs of Python and platform.")


if __name__ == "__main__":
    main()

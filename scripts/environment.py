"""Installs docsearch into `.venv` in this checkout, with nothing but the standard library."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
VENV = CHECKOUT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")


def install(extras: str = "") -> None:
    """Does nothing if these extras are installed and the dependencies have not changed."""
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before anything has checked
        sys.exit("docsearch needs Python 3.11 or newer.")
    wanted = (CHECKOUT / "pyproject.toml").read_bytes() + f"{CHECKOUT}{extras}".encode()
    done = VENV / f"installed-{hashlib.sha256(wanted).hexdigest()[:12]}"
    if not done.exists():
        print(f"Installing into {VENV} ...", file=sys.stderr)
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        command = [
            PYTHON,
            "-m",
            "pip",
            "install",
            "-q",
            "--disable-pip-version-check",
            "-e",
            f".[{extras}]" if extras else ".",
        ]
        if subprocess.run(command, cwd=CHECKOUT).returncode:
            sys.exit("The installation failed. pip's message is above.")
        done.touch()


if __name__ == "__main__":
    install(*sys.argv[1:])

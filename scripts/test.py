"""Installs docsearch with what its tests need, and runs them. Arguments go to pytest."""

import subprocess
import sys

import environment

if __name__ == "__main__":
    environment.install("test,opensearch")
    command = [environment.PYTHON, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", *sys.argv[1:]]
    sys.exit(subprocess.run(command, cwd=environment.CHECKOUT).returncode)

"""Installs docsearch, indexes a folder, describes it, and searches it.

python scripts/start.py FOLDER [QUERY]
"""

import subprocess
import sys

import environment


def docsearch(*arguments: str) -> None:
    if status := subprocess.run([environment.PYTHON, "-P", "-m", "docsearch", *arguments]).returncode:
        sys.exit(status)
    print(flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    folder, *query = sys.argv[1:]
    environment.install()
    docsearch("reindex", folder)
    docsearch(*(["search", "--", *query] if query else ["summary"]), folder)
    print(f"To connect an MCP host: {environment.PROGRAMS / 'docsearch'} install HOST FOLDER")

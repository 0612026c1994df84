"""Takes the release's own code from git, to run it beside today's."""

import io
import subprocess
import zipfile
from pathlib import Path

RELEASE = "a437af8"


class NoHistory(Exception):
    def __init__(self) -> None:
        super().__init__(f"It needs git and the project's history, to take the code of commit {RELEASE} from.")


def unpack(folder: Path) -> None:
    """Puts what a replica of the release needs into the folder. It runs with `folder / "app"` as its PYTHONPATH."""
    command = ["git", "archive", "--format=zip", RELEASE, "app", "migrations", "packs", "docs/reference"]
    try:
        archive = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        raise NoHistory from None
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        files.extractall(folder)

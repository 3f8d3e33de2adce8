import fcntl
import hashlib
import subprocess

from lab import images, places

FOLDER = places.CACHE / "fetched"


def cached(name, recipe, fetch):
    """The folder that `fetch` fills, once for each recipe, also if tests run side by side."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    folder = FOLDER / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}"
    with folder.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.with_suffix(".complete").exists():
            subprocess.run(images.as_root(["rm", "-rf", "--one-file-system", str(folder)]), check=True)
            fetch(folder)
            folder.with_suffix(".complete").touch()
    return folder

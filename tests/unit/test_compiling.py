"""A module's files come from a zip file."""

import json
import subprocess
import sys
import zipfile

from plugins.module_utils._core import compiling

COUNTING = """
import json, sys
sys.path.insert(0, sys.argv[1])
compiled = []
sys.addaudithook(lambda event, details: event == "compile" and compiled.append(details[1]))
import sent.compiling
compiled.clear()
import sent.beside, sent.below.deeper
files = [module.__file__ for module in (sent.beside, sent.below, sent.below.deeper)]
print(json.dumps([compiled, files, sent.beside.__loader__.get_source("sent.beside")]))
"""


def test_each_later_file_is_compiled_once_and_keeps_its_name_and_source(tmp_path):
    payload, later = tmp_path / "payload.zip", ("beside.py", "below/__init__.py", "below/deeper.py")
    with zipfile.ZipFile(payload, "w") as archive:
        archive.write(compiling.__file__, "sent/compiling.py")
        for name in ("__init__.py", *later):
            archive.writestr(f"sent/{name}", "VALUE = 1\n")
    output = subprocess.run([sys.executable, "-c", COUNTING, payload], capture_output=True, check=True).stdout
    paths = [f"{payload}/sent/{name}" for name in later]
    assert json.loads(output) == [paths, paths, "VALUE = 1\n"]

"""Ansible sends a module as a zip file, and zipimport compiles each file in it twice: once only to learn its name."""

from __future__ import annotations

import sys
from zipimport import zipimporter


class SourceImporter(zipimporter):
    def get_filename(self, fullname: str) -> str:
        ending = "/__init__.py" if self.is_package(fullname) else ".py"
        return f"{self.archive}/{self.prefix}{fullname.rpartition('.')[2]}{ending}"


def compile_each_file_once(loader: object) -> None:
    """For what is still to come from that loader's zip file, if it has one."""
    if not isinstance(loader, zipimporter):
        return

    def importer_for(path: str) -> SourceImporter:
        if not path.startswith(f"{loader.archive}/"):
            raise ImportError(path)
        return SourceImporter(path)

    sys.path_hooks.insert(0, importer_for)
    for path in [path for path in sys.path_importer_cache if path.startswith(f"{loader.archive}/")]:
        del sys.path_importer_cache[path]


compile_each_file_once(sys.modules[__name__].__loader__)

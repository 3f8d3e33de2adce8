"""The lab's command line."""

from __future__ import annotations

import argparse
import shutil
import sys
from pathlib import Path

from . import control, images, places
from .errors import LabError
from .layouts import LAYOUTS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m lab", description="A virtual InfiniBand cluster.")
    commands = parser.add_subparsers(dest="command", required=True)
    up = commands.add_parser("up", help="boot the guests")
    up.add_argument("layout", choices=sorted(LAYOUTS))
    up.add_argument("--model", type=Path, help="a file of fabric_ variables for the inventory")
    commands.add_parser("down", help="end the lab")
    commands.add_parser("images", help="build the images, if they are not cached")
    cable = commands.add_parser("cable", help="spoil or mend a cable")
    cable.add_argument("name", help="guest and adapter, such as node2.0")
    cable.add_argument("width", type=int, choices=[0, 1, 4], help="0 is pulled, 4 is sound")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    if arguments.command == "up":
        control.up(arguments.layout)
        if arguments.model:
            (places.INVENTORY / "group_vars/all").mkdir(parents=True)
            shutil.copy(arguments.model, places.INVENTORY / "group_vars/all/fabric.yml")
        print(f"inventory: {places.INVENTORY}\nssh:       ssh -F {places.SSH_CONFIG} node1")
    elif arguments.command == "down":
        control.down()
    elif arguments.command == "images":
        images.ensure(images.RELEASES)
    elif control.is_running():
        control.set_width(arguments.name, arguments.width)
    else:
        raise LabError("no lab is running. Start one with: make lab-up")


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(f"lab: {error}")
    except KeyboardInterrupt:
        sys.exit(130)

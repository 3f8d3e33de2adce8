"""A package as a file. It holds only the name and the version, by which the catalogue knows the rest."""

from ..errors import Exit, Unsimulated
from . import packages

RPM_TO_FOLDER = 'cd "$2" && rpm2cpio "$1" | cpio --extract --make-directories'


def save(host, folder, chosen):
    ending = host.machine.distribution.format
    for package in chosen:
        host.put({f"{folder}/{package.name}-{package.version}.{ending}": f"{package.name} {package.version}"})


def extract(host, path, folder):
    package = packages.catalogue(host.machine.distribution.name)[tuple(host.value(path).split())]
    host.put({folder + file: text for file, text in package.files})


def dpkg_deb(host, arguments):
    if arguments[0] != "--extract":
        raise Unsimulated("this action")
    extract(host, *arguments[1:])


def sh(host, arguments):
    if arguments[0] != "-c" or not arguments[1].startswith(RPM_TO_FOLDER):
        raise Unsimulated("this script")
    if not host.has("cpio"):
        raise Exit(127, "sh: line 1: cpio: command not found")
    extract(host, *arguments[3:])

"""rpm, and the .repo files that dnf and zypper read alike."""

import configparser
import re

from .. import mirror, solver
from ..errors import Exit, Unsimulated
from . import packages
from .arguments import read

KEYS = "/var/lib/rpm/imported-keys"
OPTIONS = ("query", "queryformat=", "all", "file")
OTHER_MODES = ("verify", "nodeps", "erase", "test", "allmatches", "import")


def sections(host, *patterns):
    parser = configparser.ConfigParser(interpolation=None)
    for path in host.glob(*patterns):
        parser.read_string(host.read(path))
    return {name: parser[name] for name in parser.sections()}


def repositories(host, folder):
    return {name: own for name, own in sections(host, f"{folder}/*.repo").items() if own.getboolean("enabled", True)}


def trusts_the_mirror(host):
    return mirror.SIGNER in (host.read(KEYS) or "")


def import_key(host, path):
    if "BEGIN PGP PUBLIC KEY BLOCK" not in (host.read(path) or ""):
        raise Exit(1, f"error: {path}: key 1 not an armored public key.")
    host.put({KEYS: (host.read(KEYS) or "") + host.read(path)})


def full_name(package):
    return f"{package.name}-{package.version}.x86_64"


def formatted(layout, package, **more):
    version, _dash, release = package.version.partition("-")
    fields = {"name": package.name, "version": version, "release": release, **more}
    return re.sub(r"%\{(\w+)\}", lambda tag: fields[tag[1].lower()], layout)


def matching(host, options, word):
    """Give the packages, and what rpm says if there are none."""
    present = packages.installed(host).values()
    if "--file" in options:
        owner = packages.owner_of(host, word)
        return [owner] if owner else [], f"file {word} is not owned by any package"
    return [own for own in present if own.name == word], f"package {word} is not installed"


def query(host, options, words):
    """Its complaints go to the standard output, and it exits with their number."""
    layout = options.get("--queryformat", "%{NAME}-%{VERSION}-%{RELEASE}.x86_64\n")
    if "--all" in options:
        return "".join(formatted(layout, package) for package in packages.installed(host).values())
    output, failures = "", 0
    for word in words:
        found, complaint = matching(host, options, word)
        output += "".join(formatted(layout, package) for package in found) or f"{complaint}\n"
        failures += not found
    if failures:
        raise Exit(failures, out=output)
    return output


def verify(host, path):
    owner = packages.owner_of(host, path)
    changed = [file for file, _text in owner.files if packages.is_modified(host, owner, file)]
    if changed:
        raise Exit(1, out="".join(f"S.5....T.  c {file}\n" for file in changed))


def try_erasing(host, names):
    left = {name: package for name, package in packages.installed(host).items() if name not in names}
    complaints = [
        f"\t{need.replace('=', ' = ')} is needed by (installed) {full_name(package)}\n"
        for package in left.values()
        for need in solver.unmet(package, left)
    ]
    if complaints:
        raise Exit(1, f"error: Failed dependencies:\n{''.join(complaints)}")


def rpm(host, arguments):
    options, words = read(arguments, long=[*OPTIONS, *OTHER_MODES])
    if "--query" in options:
        return query(host, options, words)
    if "--import" in options:
        return import_key(host, *words)
    if "--verify" in options and "--file" in options:
        return verify(host, *words)
    if "--erase" in options and "--test" in options:
        return try_erasing(host, words)
    if "--erase" in options and "--nodeps" in options:
        return packages.remove_alone(host, words)
    raise Unsimulated("this mode")

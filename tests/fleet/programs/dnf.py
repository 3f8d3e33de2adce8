"""dnf 4, and grubby. dnf keeps a list for each URL, so it sees a changed repository at once."""

import fnmatch

from .. import kernels, mirror, solver
from ..errors import Exit, Unsimulated
from . import package_files, packages, rpm
from .arguments import read

FOLDER = "/etc/yum.repos.d"
OPTIONS = ("assumeyes", "assumeno", "quiet", "setopt=", "allowerasing", "downloadonly", "refresh", "repo=")
RULE = "=" * 80


def is_excluded(host, package):
    main = rpm.sections(host, "/etc/dnf/dnf.conf")["main"]
    patterns = f"{main.get('exclude', '')} {main.get('excludepkgs', '')}".replace(",", " ").split()
    return any(fnmatch.fnmatchcase(package.name, pattern) for pattern in patterns)


def all_offers(host):
    """With the repository of each."""
    found = dict.fromkeys(host.machine.distribution.on_offer, "baseos")
    for name, settings in rpm.repositories(host, FOLDER).items():
        listed = mirror.packages_at(settings["baseurl"])
        if not listed:
            raise Exit(1, f"Error: Failed to download metadata for repo '{name}': Cannot download repomd.xml")
        found.update(dict.fromkeys(listed, name))
    return found


def offers(host):
    return {package: name for package, name in all_offers(host).items() if not is_excluded(host, package)}


def is_named(package, word):
    return word in (package.name, f"{package.name}-{package.version}", rpm.full_name(package), *package.provides)


def choose(host, word):
    known = [*all_offers(host), *packages.installed(host).values()]
    named = [package for package in known if is_named(package, word)]
    chosen = solver.newest(package for package in named if not is_excluded(host, package))
    if not chosen:
        reason = "All matches were filtered out by exclude filtering for argument" if named else "No match for argument"
        raise Exit(1, f"Error: Unable to find a match: {word}", f"{reason}: {word}\n")
    return chosen


def heading(host, package, asked):
    old = packages.installed(host).get(package.name)
    if not old or package.name in kernels.SIDE_BY_SIDE:
        return "Installing" if package in asked else "Installing dependencies"
    return "Upgrading" if solver.rank(package) > solver.rank(old) else "Downgrading"


def table(host, plan, asked):
    places, sections = all_offers(host), {}
    for package in plan.installing:
        sections.setdefault(heading(host, package, asked), []).append(package)
    if plan.removing:
        sections["Removing dependent packages"] = plan.removing
    lines = ["Dependencies resolved.", RULE, " Package  Arch  Version  Repository  Size", RULE]
    for title, listed in sections.items():
        lines += [f"{title}:", *(f" {own.name}  x86_64  {own.version}  {places.get(own)}  1 M" for own in listed)]
    return "\n".join([*lines, "", "Transaction Summary", RULE, ""])


def check_signatures(host, plan):
    """With --assumeyes it imports the keys that a repository names."""
    places, repositories = all_offers(host), rpm.repositories(host, FOLDER)
    for name in {places[package] for package in plan.installing} & repositories.keys():
        if repositories[name].getboolean("gpgcheck", True) and not rpm.trusts_the_mirror(host):
            rpm.import_key(host, repositories[name]["gpgkey"].removeprefix("file://"))
            if not rpm.trusts_the_mirror(host):
                raise Exit(1, "Error: GPG check FAILED", "Import of key(s) didn't help, wrong key(s)?\n")


def install(host, options, words):
    asked = [choose(host, word) for word in words]
    try:
        plan = solver.solve(packages.installed(host), offers(host), asked)
    except solver.Unsolvable as error:
        raise Exit(1, f"Error: \n Problem: conflicting requests\n  - {error}") from error
    if plan.removing and "--allowerasing" not in options:
        raise Exit(1, f"Error: \n Problem: problem with installed package {rpm.full_name(plan.removing[0])}")
    if not plan.installing:
        return "Dependencies resolved.\nNothing to do.\nComplete!\n"
    shown = table(host, plan, asked)
    if "--assumeyes" not in options:
        raise Exit(1, "Operation aborted.", shown)
    check_signatures(host, plan)
    if "--destdir" in options:
        package_files.save(host, options["--destdir"], plan.installing)
    if "--downloadonly" not in options:
        packages.carry_out(host, plan)
    return f"{shown}Complete!\n"


def dnf(host, arguments):
    options, words = read(arguments, long=[*OPTIONS, "queryformat=", "destdir=", "disablerepo="])
    match words:
        case ["install", *names]:
            return install(host, options, names)
        case ["remove", *names] if "--setopt=disable_excludes=main" in arguments:
            return packages.remove_with_dependents(host, names)
        case ["makecache"]:
            all_offers(host)
            return "Metadata cache created.\n"
        case ["repoquery", *names]:
            found = [(package, place) for package, place in offers(host).items() if package.name in names]
            rows = {rpm.formatted(options["--queryformat"], package, repoid=place) for package, place in found}
            return "".join(f"{row}\n" for row in sorted(rows))
    raise Unsimulated("this verb")


def grubby(host, arguments):
    if arguments != ["--default-kernel"]:
        raise Unsimulated("this option")
    return f"/boot/vmlinuz-{kernels.default(host)}\n"

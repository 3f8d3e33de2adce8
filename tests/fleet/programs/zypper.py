"""zypper. Without autorefresh, it goes by the list that it last fetched for a repository's alias."""

import re

from .. import kernels, mirror, solver
from ..errors import Exit, Unsimulated
from . import package_files, packages, rpm
from .arguments import read

FOLDER = "/etc/zypp/repos.d"
LISTS = "/var/cache/zypp/raw"
LOCKS = "/etc/zypp/locks"
OPTIONS = (
    *("non-interactive", "xmlout", "no-refresh", "force", "details", "match-exact", "type="),
    *("no-recommends", "auto-agree-with-licenses", "force-resolution", "no-force-resolution"),
    *("allow-vendor-change", "oldpackage", "dry-run", "download-only", "no-clean-deps", "pkg-cache-dir="),
)
OWN_REPOSITORY = "SLE-Module-Basesystem15-SP6-Updates"
GIVING_UP = "Choose from above solutions by number or cancel [1/2/c/d/?] (c): c\n"


def refresh(host, aliases):
    repositories = rpm.repositories(host, FOLDER)
    for alias in aliases or repositories:
        if not mirror.packages_at(repositories[alias]["baseurl"]):
            raise Exit(4, f"Repository '{alias}' is invalid.")
        host.put({f"{LISTS}/{alias}": repositories[alias]["baseurl"]})


def offers(host):
    """With the name of each one's repository, which is not its alias."""
    found = dict.fromkeys(host.machine.distribution.on_offer, OWN_REPOSITORY)
    for alias, settings in rpm.repositories(host, FOLDER).items():
        if not host.exists(f"{LISTS}/{alias}"):
            refresh(host, [alias])
        found.update(dict.fromkeys(mirror.packages_at(host.value(f"{LISTS}/{alias}")), settings.get("name", alias)))
    return found


def locks(host):
    return re.findall(r"^solvable_name: (\S+)", host.read(LOCKS) or "", re.MULTILINE)


def write_locks(host, names):
    entry = "\ntype: package\nmatch_type: glob\ncase_sensitive: on\nsolvable_name: {}\n"
    host.put({LOCKS: "".join(map(entry.format, dict.fromkeys(names)))})


def changes_vendor(host, old, new):
    own = (*host.machine.distribution.installed, *host.machine.distribution.on_offer)
    return (old in own) != (new in own)


def choose(host, options, word):
    """A bare name updates within its vendor. An older version is passed over, and that is no error."""
    old = packages.installed(host).get(word.partition("=")[0])
    named = [package for package in (*offers(host), *filter(None, [old])) if solver.satisfies(package, word)]
    if old and "=" not in word and "--allow-vendor-change" not in options:
        named = [package for package in named if not changes_vendor(host, old, package)]
    if not named:
        raise Exit(104, f"No provider of '{word}' found.")
    chosen = solver.newest(named)
    return old if old and solver.rank(chosen) < solver.rank(old) and "--oldpackage" not in options else chosen


def require_no_problem(host, options, plan, asked):
    before = packages.installed(host)
    for package in (*plan.installing, *plan.removing):
        if package.name in locks(host):
            raise Exit(4, out=f"Problem: conflicting requests\n Solution 1: remove lock of {package.name}\n{GIVING_UP}")
    if "--force-resolution" in options:
        return
    if plan.removing:
        raise Exit(4, out=f" Solution 1: deinstallation of {rpm.full_name(plan.removing[0])}\n{GIVING_UP}")
    for new in plan.installing:
        is_foreign = new not in asked and changes_vendor(host, before.get(new.name, new), new)
        if is_foreign and "--allow-vendor-change" not in options:
            raise Exit(4, out=f" Solution 1: install {rpm.full_name(new)} (with vendor change)\n{GIVING_UP}")


def stream(*lines):
    return "\n".join(["<?xml version='1.0'?>", "<stream>", *lines, "</stream>", ""])


def summary(host, plan):
    before, sections, lines = packages.installed(host), {"to-remove": plan.removing}, []
    for new in plan.installing:
        if new.name not in before or new.name in kernels.SIDE_BY_SIDE:
            element = "to-install"
        else:
            element = "to-upgrade" if solver.rank(new) > solver.rank(before[new.name]) else "to-downgrade"
        sections.setdefault(element, []).append(new)
    for element, listed in sections.items():
        rows = [f'<solvable type="package" name="{own.name}" edition="{own.version}" arch="x86_64"/>' for own in listed]
        lines += [f"<{element}>", *rows, f"</{element}>"] if rows else []
    return stream('<install-summary download-size="1" space-usage-diff="1">', *lines, "</install-summary>")


def install(host, options, words):
    asked, places = [choose(host, options, word) for word in words], offers(host)
    try:
        plan = solver.solve(packages.installed(host), places, asked)
    except solver.Unsolvable as error:
        raise Exit(4, out=f"Problem: {error}\n{GIVING_UP}") from error
    require_no_problem(host, options, plan, asked)
    shown = summary(host, plan) if "--xmlout" in options else ""
    if "--dry-run" in options:
        return shown
    is_checked = any(own.getboolean("pkg_gpgcheck", True) for own in rpm.repositories(host, FOLDER).values())
    if is_checked and not rpm.trusts_the_mirror(host) and any(places[new] != OWN_REPOSITORY for new in plan.installing):
        raise Exit(8, "Signature verification failed [4-Signatures public key is not available]")
    if "--pkg-cache-dir" in options:
        package_files.save(host, f"{options['--pkg-cache-dir']}/repository", plan.installing)
    if "--download-only" not in options:
        packages.carry_out(host, plan)
    return shown


def search(host, names):
    before, rows = packages.installed(host), []
    for package, place in {**dict.fromkeys(before.values(), "(System Packages)"), **offers(host)}.items():
        if package.name not in names:
            continue
        status = "not-installed"
        if package.name in before:
            status = "installed" if before[package.name] == package else "other-version"
        details = f'kind="package" edition="{package.version}" arch="x86_64" repository="{place}"'
        rows.append(f'<solvable status="{status}" name="{package.name}" {details}/>')
    if not rows:
        raise Exit(104, out=stream('<message type="info">No matching items found.</message>'))
    return stream('<search-result version="0.0">', "<solvable-list>", *rows, "</solvable-list>", "</search-result>")


def zypper(host, arguments):
    options, words = read(arguments, long=OPTIONS)
    match words:
        case ["install", *names]:
            return install(host, options, names)
        case ["remove", *names] if not set(names) & set(locks(host)):
            return packages.remove_with_dependents(host, names)
        case ["refresh", *aliases]:
            return refresh(host, aliases)
        case ["search", *names] if {"--xmlout", "--details", "--match-exact"} <= options.keys():
            return search(host, names)
        case ["addlock", *names]:
            return write_locks(host, [*locks(host), *names])
        case ["removelock", *names]:
            return write_locks(host, [name for name in locks(host) if name not in names])
    raise Unsimulated("this verb")

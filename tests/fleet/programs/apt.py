"""apt and dpkg. The distribution's lists are there from the start."""

import re
from urllib.parse import quote

from .. import mirror, solver
from ..errors import Exit, Unsimulated
from . import package_files, packages
from .arguments import read

LISTS = "/var/lib/apt/lists"
FLAGS = ("yes", "quiet", "no-install-recommends", "no-remove", "simulate", "download-only")
CONSENTS = ("allow-downgrades", "allow-change-held-packages")


def sources(host):
    """The options and the URL of each flat repository."""
    text = "\n".join(host.read(path) for path in host.glob("/etc/apt/sources.list.d/*.list"))
    return re.findall(r"^deb \[(.*?)\] (\S+) \./$", text, re.MULTILINE)


def list_path(url):
    return f"{LISTS}/{quote(url, safe='')}"


def offers(host):
    """With the place that madison names for each."""
    found = dict.fromkeys(host.machine.distribution.on_offer, "http://archive.invalid stable/main amd64")
    for _options, url in sources(host):
        if host.exists(list_path(url)):
            found.update(dict.fromkeys(mirror.packages_at(url), f"{url.rstrip('/')} ./"))
    return found


def update(host):
    for options, url in sources(host):
        if not mirror.packages_at(url):
            raise Exit(100, f"E: The repository '{url} ./ Release' does not have a Release file.")
        if options != "trusted=yes" and mirror.SIGNER not in (host.read(options.removeprefix("signed-by=")) or ""):
            raise Exit(100, f"NO_PUBKEY {mirror.SIGNER}\nE: The repository '{url} ./ InRelease' is not signed.")
        host.put({list_path(url): ""})


def choose(known, word):
    name, _equals, version = word.partition("=")
    if not any(package.name == name for package in known):
        raise Unsimulated(f"the package {name}")
    chosen = solver.newest(package for package in known if solver.satisfies(package, word))
    if not chosen:
        raise Exit(100, f"E: Version '{version}' for '{name}' was not found")
    return chosen


def require_consent(host, plan, options):
    before = packages.installed(host)
    if plan.removing and "--no-remove" in options:
        raise Exit(100, "E: Packages need to be removed but remove is disabled.")
    is_downgrade = any(solver.rank(new) < solver.rank(before.get(new.name, new)) for new in plan.installing)
    if is_downgrade and "--allow-downgrades" not in options:
        raise Exit(100, "E: Packages were downgraded and -y was used without --allow-downgrades.")
    is_held = any(package.name in host.machine.held_packages for package in (*plan.installing, *plan.removing))
    if is_held and "--allow-change-held-packages" not in options:
        raise Exit(100, "E: Held packages were changed and -y was used without --allow-change-held-packages.")


def simulation(host, plan):
    before = {name: f" [{version}]" for name, version in host.machine.packages.items()}
    lines = [f"Remv {package.name}{before[package.name]}\n" for package in plan.removing]
    lines += [f"Inst {new.name}{before.get(new.name, '')} ({new.version} stable [amd64])\n" for new in plan.installing]
    return "".join(lines)


def apt_get(host, arguments):
    options, words = read(arguments, "o:", [*FLAGS, *CONSENTS])
    before, offered = packages.installed(host), offers(host)
    match words:
        case ["update"]:
            return update(host)
        case ["install", *names]:
            try:
                plan = solver.solve(before, offered, [choose([*offered, *before.values()], name) for name in names])
            except solver.Unsolvable as error:
                raise Exit(100, "E: Unable to correct problems, you have held broken packages.", str(error)) from error
        case ["remove", *names]:
            plan = solver.Plan([], solver.with_dependents(before, names))
        case _:
            raise Unsimulated("this verb")
    require_consent(host, plan, options)
    if "--simulate" in options:
        return simulation(host, plan)
    if "--download-only" not in options:
        packages.carry_out(host, plan)
    return ""


def download(host, arguments):
    """`apt-get download` writes into its working folder, which `env` gives it."""
    options, (program, verb, word) = read(arguments, long=["chdir=", "quiet"])
    if (program, verb) != ("apt-get", "download"):
        raise Unsimulated("this program")
    package_files.save(host, options["--chdir"], [choose(offers(host), word)])


def depends(host, words):
    lines = []
    for package in (choose(offers(host), word) for word in words):
        lines += [package.name, *(f"  Depends: {need.partition('=')[0]}" for need in package.needs)]
    return "\n".join(lines)


def apt_cache(host, arguments):
    verb, *names = read(arguments, long=["important"])[1]
    if verb == "depends":
        return depends(host, names)
    if verb != "madison":
        raise Unsimulated("this verb")
    rows = [(package, place) for package, place in offers(host).items() if package.name in names]
    return "".join(f"{package.name:>10} | {package.version:>10} | {place} Packages\n" for package, place in rows)


def show_package(layout, name, version):
    fields = {"Package": name, "Version": version, "db:Status-Status": "installed"}
    return re.sub(r"\$\{(.*?)\}", lambda field: fields[field[1]], layout)


def dpkg_query(host, arguments):
    options, words = read(arguments, long=["show", "showformat=", "search"])
    if "--search" not in options:
        asked = [entry for entry in sorted(host.machine.packages.items()) if not words or entry[0] in words]
        return "".join(show_package(options["--showformat"], *entry) for entry in asked)
    (path,) = words
    owner = packages.owner_of(host, path)
    if not owner:
        raise Exit(1, f"dpkg-query: no path found matching pattern {path}")
    return f"{owner.name}: {path}\n"


def dpkg(host, arguments):
    if arguments != ["--get-selections"]:
        raise Unsimulated("this action")
    held = host.machine.held_packages
    return "".join(f"{name}\t{'hold' if name in held else 'install'}\n" for name in sorted(host.machine.packages))


def apt_mark(host, arguments):
    verb, *names = arguments
    held = set(host.machine.held_packages)
    host.machine.held_packages = sorted({"hold": held.union, "unhold": held.difference}[verb](names))


PROGRAMS = {"apt-get": apt_get, "apt-cache": apt_cache, "apt-mark": apt_mark, "dpkg": dpkg, "dpkg-query": dpkg_query}

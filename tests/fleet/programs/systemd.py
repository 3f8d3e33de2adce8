"""systemd: units, their links and their processes. Like the real one, it rereads a unit only at a daemon-reload."""

import re
import shlex

from ..errors import Exit, Unsimulated
from ..machine import Process
from . import modules, netplan, network_manager, openibd, opensm, opensm_units, services

ADMIN = "/etc/systemd/system"
FOLDERS = (ADMIN, "/lib/systemd/system")
USUAL_MEMLOCK = "8388608"


def is_masked(host, unit):
    return host.link(f"{ADMIN}/{unit}") == "/dev/null"


def path_of(host, unit):
    template = re.sub(r"@.*\.", "@.", unit)
    return next(filter(host.exists, (f"{folder}/{template}" for folder in FOLDERS)), None)


def read_unit(host, unit):
    """Empty if it is masked or missing."""
    path = path_of(host, unit)
    instance = unit.partition("@")[2].removesuffix(".service")
    return host.read(path).replace("%I", instance) if path else ""


def setting(host, unit, key):
    values = re.findall(rf"^{key}=(.*)", host.live.loaded_units.get(unit) or read_unit(host, unit), re.MULTILINE)
    return values[-1] if values else None


def main_pid(host, unit):
    return next((pid for pid, process in host.live.processes.items() if process.unit == unit), None)


def reload_daemon(host):
    host.live.loaded_units = {unit: read_unit(host, unit) for unit in host.live.active_units}
    text = "\n".join(host.read(path) for path in host.glob("/etc/systemd/system.conf.d/*.conf"))
    host.live.default_memlock = [USUAL_MEMLOCK, *re.findall(r"^DefaultLimitMEMLOCK=(\w+)", text, re.MULTILINE)][-1]


def enable(host, unit):
    host.symlink(f"{ADMIN}/{setting(host, unit, 'WantedBy')}.wants/{unit}", path_of(host, unit))


def run_service(host, unit):
    argv = shlex.split(setting(host, unit, "ExecStart"))
    if argv[0] == "/usr/sbin/opensm":
        opensm.start_daemon(host, argv, unit)
    elif argv[0] == opensm_units.LAUNCHER:
        for instance in opensm_units.instances(host):
            start(host, instance)
    elif argv[0] == "/usr/sbin/NetworkManager":
        host.machine.start_process(Process(argv, unit))
        network_manager.read_settings(host)
        network_manager.read_profiles(host)
    else:
        services.run(host, argv, unit)


def start(host, unit):
    if unit in host.live.active_units:
        return
    if is_masked(host, unit):
        raise Exit(1, f"Failed to start {unit}: Unit {unit} is masked.")
    if unit.endswith(".timer") and read_unit(host, unit):  # No time passes here, so it never fires.
        host.live.active_units.append(unit)
        return
    if not setting(host, unit, "ExecStart"):
        raise Exit(5, f"Failed to start {unit}: Unit {unit} not found.")
    host.live.loaded_units[unit] = host.live.loaded_units.get(unit) or read_unit(host, unit)
    host.live.active_units.append(unit)
    run_service(host, unit)


def stop(host, unit):
    for part in [other for other in host.live.active_units if setting(host, other, "PartOf") == unit]:
        stop(host, part)
    if unit in host.live.active_units:
        host.live.active_units.remove(unit)
    if main_pid(host, unit):
        opensm.end_process(host, main_pid(host, unit))


def restart(host, unit):
    stop(host, unit)
    start(host, unit)


def reload(host, unit):
    if not main_pid(host, unit):
        raise Exit(1, f"{unit} is not active, cannot reload.")
    if setting(host, unit, "ExecReload") != "/bin/kill -HUP $MAINPID":
        raise Exit(3, f"Failed to reload {unit}: Job type reload is not applicable for unit {unit}.")
    opensm.hang_up(host, main_pid(host, unit))


def restart_ended(host):
    for unit in list(host.live.active_units):
        if not main_pid(host, unit) and setting(host, unit, "Restart") == "always":
            run_service(host, unit)


def apply_sysctls(host):
    """Only the neighbour tables'."""
    pattern = r"^-?(net\.ipv[46]\.neigh\.default\.gc_thresh[123])\s*=\s*(\d+)"
    for key, value in re.findall(pattern, modules.configuration(host, "sysctl.d"), re.MULTILINE):
        host.live.sysctls[key.replace(".", "/")] = value


def boot(host):
    reload_daemon(host)
    apply_sysctls(host)
    if host.has("netplan"):
        netplan.generate(host)
    for link in host.glob(*(f"{folder}/*.target.wants/*" for folder in (ADMIN, "/run/systemd/generator"))):
        unit = link.rpartition("/")[2]
        if read_unit(host, unit):
            start(host, unit)


JOBS = {"start": start, "stop": stop, "restart": restart, "reload": reload}


def run_job(host, verb, unit):
    """The log has what the job did to a subnet manager: restarting one that does not run starts it."""
    pid = main_pid(host, unit)
    if unit.startswith("opensm") and (verb != "start" if pid else verb != "stop"):
        ports = [host.machine.port(host.live.processes[pid].guid)] if pid else None
        host.log(f"opensm_{verb if pid else 'start'}", unit, ports)
    JOBS[verb](host, unit)


def systemctl(host, arguments):
    match arguments:
        case ["daemon-reload"]:
            reload_daemon(host)
        case ["show", "--property=DefaultLimitMEMLOCKSoft", "--value"]:
            return f"{host.live.default_memlock}\n"
        case ["is-active", "--quiet", unit]:
            if unit not in host.live.active_units:
                raise Exit(3)
        case ["restart", "openibd.service"] if path_of(host, "openibd.service"):
            openibd.restart(host)
        case ["enable", *units]:
            for unit in units:
                enable(host, unit)
        case [verb, *units] if verb in JOBS:
            for unit in units:
                run_job(host, verb, unit if "." in unit else f"{unit}.service")
        case _:
            raise Unsimulated("this verb")
    return ""

"""opensm: its command line and its daemon, which goes by its files as they were at its last start or reload."""

from ..errors import Exit, Unsimulated
from ..machine import Process
from ..subnet import Manager
from . import opensm_conf, partitions_conf
from .arguments import read

USAGE = """--routing_engine, -R <engine name>
          Supported engines: updn, dnup, file, ftree, lash, dor,
                             torus-2QoS, nue, dfsssp, sssp

"""
OVERRIDES = {"--guid": "guid", "--log_file": "log_file"}


class NvidiasManager(Manager):
    """While it is master, its priority is at least master_sm_priority."""

    subnet = None
    master_priority = 0

    @property
    def priority(self):
        is_master = self.subnet is not None and self.subnet.master is self
        return max(self.own_priority, self.master_priority) if is_master else self.own_priority

    @priority.setter
    def priority(self, value):
        self.own_priority = value


def is_nvidias(host):
    return "doca-ofed" in host.machine.packages


def read_settings(host, arguments):
    options, _words = read(arguments, long=["config=", "create-config=", "guid=", "log_file="])
    defaults = opensm_conf.NVIDIAS_DEFAULTS if is_nvidias(host) else opensm_conf.DEFAULTS
    in_file, messages = opensm_conf.parse(host.read(options.get("--config", "/etc/opensm/opensm.conf")) or "", defaults)
    given = {name: options[option] for option, name in OVERRIDES.items() if option in options}
    return {**defaults, **in_file, **given}, messages


def opensm(host, arguments):
    if "--help" in arguments:
        raise Exit(2, out=USAGE)
    if "--create-config" not in arguments:
        raise Unsimulated("a daemon outside systemd")
    settings, messages = read_settings(host, arguments)
    target = arguments[arguments.index("--create-config") + 1]
    host.put({target: "\n".join(f"{name} {value}" for name, value in settings.items())})
    version = "5.25.1.MLNX20251030.e3791a47" if is_nvidias(host) else "3.3.23"
    return "\n".join([f"OpenSM {version}", *messages, ""])


def append_to_log(host, settings, line):
    host.put({settings["log_file"]: (host.read(settings["log_file"]) or "") + line})


def read_rules(host, settings):
    """A syntax error opens the fabric."""
    text = host.read(settings["partition_config_file"])
    try:
        return partitions_conf.load(host.store, partitions_conf.WITHOUT_A_FILE if text is None else text)
    except partitions_conf.ParseError as error:
        append_to_log(host, settings, f"PARSE ERROR: {error}\nretrying with default config")
        return partitions_conf.load(host.store, partitions_conf.WITHOUT_A_FILE)


def free_port(host, guid):
    taken = [process.guid for process in host.live.processes.values() if process.unit]
    usable = [
        port for port in host.machine.ports if port.guid in host.live.devices and host.machine.is_infiniband(port)
    ]
    return next((port for port in usable if guid in (0, port.guid) and port.guid not in taken), None)


def start_daemon(host, argv, unit):
    """It ends at once if it cannot open its port."""
    settings, _messages = read_settings(host, argv[1:])
    port = free_port(host, int(settings["guid"], 16))
    if not port or "ib_umad" not in host.live.modules or not host.has("opensm"):
        return
    host.machine.start_process(Process(argv, unit, port.guid))
    rules = read_rules(host, settings)
    kind = NvidiasManager if is_nvidias(host) else Manager
    manager = kind(host.name, port.guid, port.lid, int(settings["sm_priority"]), rules, dict(rules.groups))
    manager.prefix, manager.lmc = int(settings["subnet_prefix"], 16), int(settings["lmc"])
    manager.linked = port.linked_after is not None
    subnet = host.store.get("subnet", port.subnet)
    if is_nvidias(host):
        manager.subnet, manager.master_priority = subnet, int(settings["master_sm_priority"])
    subnet.managers[port.guid] = manager
    subnet.elect()


def hang_up(host, pid):
    process = host.live.processes[pid]
    settings, _messages = read_settings(host, process.argv[1:])
    subnet = host.store.get("subnet", host.machine.port(process.guid).subnet)
    manager = subnet.managers[process.guid]
    manager.priority, manager.rules = int(settings["sm_priority"]), read_rules(host, settings)
    # A group that exists keeps its MTU and rate until a restart.
    manager.groups = {pkey: manager.groups.get(pkey, group) for pkey, group in manager.rules.groups.items()}
    subnet.elect()


def end_process(host, pid):
    """Any process. If it is a subnet manager, its subnet notices."""
    process = host.live.processes.pop(pid)
    if process.argv[0].endswith("/opensm"):
        subnet = host.store.get("subnet", host.machine.port(process.guid).subnet)
        del subnet.managers[process.guid]
        subnet.elect()

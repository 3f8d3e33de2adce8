"""ibping, rping, ibv_rc_pingpong and perftest. A server is a process that waits; its client decides the outcome."""

from functools import partial
from types import SimpleNamespace

from .. import faults, subnet, traffic
from ..errors import Exit, Unsimulated
from ..machine import Process
from .arguments import read
from .diagnostics import port_of_device, resolve

PERFTESTS = [f"ib_{verb}_{what}" for verb in ("write", "read", "send") for what in ("bw", "lat")]
OPTIONS = {
    "ibping": ("C:P:Sc:G", []),
    "rping": ("sca:I:p:C:V", []),
    "ibv_rc_pingpong": ("d:i:p:n:g:", []),
    **dict.fromkeys(PERFTESTS, ("d:i:p:RFD:n:x:", ["report_gbits", "ipv6-addr"])),
}
SHARE_OF_LINE_RATE = 0.96


def launch_server(host, argv, stdout, **_how):
    """In place of subprocess.Popen."""
    match argv:
        case ["timeout", _kill_after, _seconds, program, *arguments] if program in OPTIONS:
            options, _words = read(arguments, *OPTIONS[program])
        case _:
            raise Unsimulated(f"the process {argv}")
    port = port_of_device(host, options.get("-d") or options.get("-C"))
    on_tcp = program not in ("ibping", "rping") and "-R" not in options
    server = Process([program, *arguments], None, port and port.guid, int(options["-p"]) if on_tcp else None)
    pid = host.machine.start_process(server)
    try:
        faults.before_command(host, server.argv)
    except Exit as ending:
        stdout.write(ending.err.encode())
        del host.live.processes[pid]
    host.catch_up()
    return SimpleNamespace(pid=pid)


def take_server(peer, program, service_port):
    """These serve one client, and end."""
    for pid, process in peer.live.processes.items() if peer else []:
        if process.argv[0] == program and read(process.argv[1:], *OPTIONS[program])[0]["-p"] == service_port:
            return peer.live.processes.pop(pid)
    return None


def ports_talk(host, port, far):
    """On the key at index 0, which these programs use unless they are told otherwise."""
    near_state, far_state = subnet.state_of(host.store, port), subnet.state_of(host.store, far)
    are_active = near_state.state == far_state.state == "active"
    return (
        are_active and port.subnet == far.subnet and subnet.share_partition(near_state, far_state, near_state.pkeys[0])
    )


def ibping(host, arguments):
    """It exits with 0 also when nothing answers."""
    options, (guid,) = read(arguments, *OPTIONS["ibping"])
    peer, far = resolve(host, "ibping", options, guid)
    is_served = any(own.argv[0] == "ibping" and own.guid == far.guid for own in peer.live.processes.values())
    sent = int(options["-c"])
    received = sent if is_served and ports_talk(host, port_of_device(host, options["-C"]), far) else 0
    return f"{sent} packets transmitted, {received} received, {0 if received else 100}% packet loss, time 3000 ms\n"


def rping(host, arguments):
    options, _words = read(arguments, *OPTIONS["rping"])
    peer = traffic.answering_host(host, options["-a"])
    if not peer:
        raise Exit(255, "cma event RDMA_CM_EVENT_ADDR_ERROR, error -110")
    if not take_server(peer, "rping", options["-p"]):
        raise Exit(255, "cma event RDMA_CM_EVENT_REJECTED, error 8")
    return "client DISCONNECT EVENT...\n"


def connect(host, program, arguments):
    """Give the rate of the slower end."""
    options, (address,) = read(arguments, *OPTIONS[program])
    port, peer = port_of_device(host, options["-d"]), traffic.answering_host(host, address)
    server = take_server(peer, program, options["-p"])
    if not port or not server:
        raise Exit(1, f"Couldn't connect to {address}:{options['-p']}")
    far = peer.machine.port(server.guid)
    # The connection manager takes the partition of the address, which has just answered.
    if "-R" not in options and not ports_talk(host, port, far):
        raise Exit(1, "Failed status transport retry counter exceeded (12)")
    return min(port.gbps, far.gbps)


def rc_pingpong(host, arguments):
    connect(host, "ibv_rc_pingpong", arguments)
    return "100 iters in 0.00 seconds = 4.20 usec/iter\n"


def perftest(program, host, arguments):
    gbps = connect(host, program, arguments) * SHARE_OF_LINE_RATE
    if program.endswith("_lat"):
        return (
            " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]\n"
            " 2       200          1.02           2.10         1.10               1.12\n"
        )
    if "--report_gbits" not in arguments:
        raise Unsimulated("bandwidth in megabytes")
    return (
        " #bytes     #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]\n"
        f" 65536      1000000          0.00               {gbps:.2f}             0.366\n"
    )


PROGRAMS = {
    "ibping": ibping,
    "rping": rping,
    "ibv_rc_pingpong": rc_pingpong,
    **{program: partial(perftest, program) for program in PERFTESTS},
}

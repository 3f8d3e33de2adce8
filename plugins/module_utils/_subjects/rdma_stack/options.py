"""Options of the rdma_stack module, and every check that needs no host."""

from __future__ import annotations

import re

from ..._core.options import CACHE_DIR, DISRUPTION, STATE
from ..._core.sources import checksum, is_url, with_a_plain_login
from ..._core.types import Json
from ..._core.values import Problems, matching
from ..._core.versions import is_release_of
from .components import COMPONENTS, DEFAULT_COMPONENTS

PROFILES = {
    "mlnx_ofed": (
        "all",
        "basic",
        "hpc",
        "guest",
        "hypervisor",
        "vma",
        "vma-eth",
        "vma-vpi",
        "xlio",
        "dpdk",
        "bluefield",
        "kernel-only",
    ),
    "doca": ("ofed", "roce", "networking", "all", "ofed-userspace", "host-basic"),
}
CHECKS = ["cards", "boot_kernel", "secure_boot", "disk_space", "dependent_modules"]
_WORDS = {"type": "list", "elements": "str", "default": []}
OPTIONS: Json = {
    "stack": {"type": "str", "choices": ["auto", "inbox", "mlnx_ofed", "doca", "keep"], "default": "auto"},
    "components": {"type": "list", "elements": "str", "choices": COMPONENTS, "default": DEFAULT_COMPONENTS},
    "version": {"type": "raw"},
    "profile": {"type": "str", "choices": list(dict.fromkeys(PROFILES["mlnx_ofed"] + PROFILES["doca"]))},
    **{name: {"type": "str"} for name in ("source", "checksum", "repository", "proxy", "distro", "kernel")},
    "remote_src": {"type": "bool", "default": False},
    "mirror": {"type": "str", "default": "https://linux.mellanox.com/public/repo"},
    "signing_key": {"type": "str", "no_log": False},
    "check_signatures": {"type": "bool", "default": True},
    "kernel_support": {"type": "str", "choices": ["auto", "dkms", "build", "prebuilt"], "default": "auto"},
    "installer_options": _WORDS,
    "update_firmware": {"type": "bool", "default": False},
    "rebuild_commands": {"type": "dict", "default": {}},
    "allow_removal": _WORDS,
    "skip_checks": {**_WORDS, "choices": CHECKS},
    "restart_driver": {"type": "bool", "default": True},
    "work_dir": {"type": "str", "default": "/var/tmp"},
    **CACHE_DIR,
    "install_timeout": {"type": "int", "default": 7200},
    "delivered": {"type": "dict"},
    **STATE,
    **DISRUPTION,
}
ARCHIVE_NAME = re.compile(r"MLNX_OFED_LINUX-(\d+\.\d+-\d+(?:\.\d+)+)-")
ENDINGS = {"mlnx_ofed": (".tgz", ".tar.gz", ".iso"), "doca": (".deb", ".rpm")}
# The installer knows no --name=value. These would swallow the module's --check-deps-only, and the check would install.
TAKES_A_VALUE = re.compile(
    r"--(config|net|pfc|kernel(-version|-sources|-extra-args)?|fw-(image-)?dir|post-start-delay"
    r"|package-install-options|(pre|post)-install-.*)"
)

any_url = matching(
    r"(https?|file)://[A-Za-z0-9._~:/?@!$&+,=%-]+", "a URL that starts with https://, http:// or file://"
)
path = matching(r"/[A-Za-z0-9._/+-]*", "an absolute path of letters, digits and . _ + -")
word = matching(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,99}", "one word of letters, digits and . _ + -")


def url(raw: object) -> str:
    return any_url(with_a_plain_login(raw))


def version(raw: object) -> str:
    if not isinstance(raw, str):
        raise ValueError('YAML has turned it into a number, which makes 24.10 into 24.1. Quote it, as in "24.10"')
    return matching(r"\d+(\.\d+)+(-[\d.]+)?", "a version such as 24.10-1.1.4.0 or 3.2.0")(raw.strip())


def installer_option(raw: object) -> str:
    text = matching(r"--[a-z][a-z0-9_-]*(=[A-Za-z0-9._/,+-]+)?", "an option such as --with-nvmf")(raw)
    if re.search(r"fw-update|add-kernel-support|^--(tmpdir|distro|check-deps-only)\b", text):
        raise ValueError("the module sets it. See update_firmware, kernel_support, work_dir and distro")
    if TAKES_A_VALUE.fullmatch(text.partition("=")[0]):
        raise ValueError("the installer takes the next word for its value, and only switches can be given here")
    return text


def file_name(source: str) -> str:
    return (source.partition("?")[0] if is_url(source) else source).rpartition("/")[2]


def check_source(options: Json, problems: Problems, prefix: str) -> None:
    source, endings = options["source"], ENDINGS[options["stack"]]
    if is_url(source):
        problems.read(f"{prefix}source", source, url)
    if not file_name(source).endswith(endings):
        problems.add(f"{prefix}source", file_name(source), f"expected a file that ends in {' or '.join(endings)}")
    if options["repository"]:
        problems.add(f"{prefix}repository", options["repository"], "there is a source too. Keep one of the two")


def read_options(options: Json, problems: Problems, prefix: str = "") -> Json:
    readers = {
        **dict.fromkeys(("repository", "mirror", "proxy"), url),
        "version": version,
        "checksum": checksum,
        "distro": word,
        "kernel": word,
        "work_dir": path,
    }
    read = {**options, **{key: problems.read(prefix + key, options[key], reader) for key, reader in readers.items()}}
    problems.read(f"{prefix}signing_key", options["signing_key"], with_a_plain_login)
    problems.read_each(f"{prefix}installer_options", options["installer_options"], installer_option)
    stack, source = options["stack"], options["source"]
    if stack not in PROFILES:
        for key in ("version", "source", "repository", "profile"):
            if options[key]:
                problems.add(prefix + key, options[key], f"it is for a vendor's stack, and the stack is {stack}")
        return read
    read["profile"] = options["profile"] or PROFILES[stack][0]
    if read["profile"] not in PROFILES[stack]:
        problems.add(f"{prefix}profile", read["profile"], f"{stack} has these: {', '.join(PROFILES[stack])}")
    if options["state"] == "absent":
        return read
    if source:
        check_source(read, problems, prefix)
        if is_url(source) and not options["checksum"]:
            problems.add(f"{prefix}checksum", None, "a download runs as root, so it needs one. Give sha256:...")
    named = ARCHIVE_NAME.match(file_name(source or ""))
    if named and read["version"] and not is_release_of(named[1], read["version"]):
        problems.add(f"{prefix}version", read["version"], f"the source is {named[1]}. Correct one, or leave this out")
    read["version"] = named[1] if named else read["version"]
    if not read["version"] and options["version"] is None:
        problems.add(f"{prefix}version", None, f'{stack} needs one, such as "24.10-1.1.4.0" or "3.2.0"')
    if stack == "mlnx_ofed" and not source:
        if not options["signing_key"] and options["check_signatures"]:
            problems.add(f"{prefix}signing_key", None, "MLNX_OFED's repository needs its key, as a URL or a path")
        if options["kernel_support"] == "build":
            problems.add(f"{prefix}kernel_support", "build", "only the archive can build. Give a source")
    if options["installer_options"] and not (stack == "mlnx_ofed" and source):
        problems.add(f"{prefix}installer_options", options["installer_options"], "only an archive has an installer")
    return read

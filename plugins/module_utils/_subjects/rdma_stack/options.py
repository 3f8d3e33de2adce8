"""Options of the rdma_stack module, and every check that needs no host."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Literal, TypedDict, get_args

from ..._core.options import CACHE_DIR, DISRUPTION, STATE, Argument, Spec, WithCacheDir, WithDisruption, WithState
from ..._core.sources import checksum, is_url, with_a_plain_login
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
StackName = Literal["auto", "inbox", "mlnx_ofed", "doca", "keep"]
KernelSupport = Literal["auto", "dkms", "build", "prebuilt"]
Check = Literal["cards", "boot_kernel", "secure_boot", "disk_space", "dependent_modules", "trial_build"]
_WORDS: Argument = {"type": "list", "elements": "str", "default": []}
OPTIONS: Spec = {
    "stack": {"type": "str", "choices": list(get_args(StackName)), "default": "auto"},
    "components": {"type": "list", "elements": "str", "choices": COMPONENTS, "default": DEFAULT_COMPONENTS},
    "version": {"type": "raw"},
    "profile": {"type": "str", "choices": list(dict.fromkeys(PROFILES["mlnx_ofed"] + PROFILES["doca"]))},
    "source": {"type": "str"},
    "checksum": {"type": "str"},
    "repository": {"type": "str"},
    "proxy": {"type": "str"},
    "distro": {"type": "str"},
    "kernel": {"type": "str"},
    "remote_src": {"type": "bool", "default": False},
    "mirror": {"type": "str", "default": "https://linux.mellanox.com/public/repo"},
    "signing_key": {"type": "str", "no_log": False},
    "check_signatures": {"type": "bool", "default": True},
    "kernel_support": {"type": "str", "choices": list(get_args(KernelSupport)), "default": "auto"},
    "installer_options": _WORDS,
    "update_firmware": {"type": "bool", "default": False},
    "rebuild_commands": {"type": "dict", "default": {}},
    "allow_removal": _WORDS,
    "skip_checks": {**_WORDS, "choices": list(get_args(Check))},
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


class NeededFiles(TypedDict):
    """What the module asks of its action."""

    source: bool
    build: str | None  # The key of the build for its kernel.
    build_replaces_source: bool


class Delivered(TypedDict, total=False):
    """Where the action has put them on the host."""

    source: str
    build: str


class AsGiven(WithCacheDir, WithState, WithDisruption, total=False):
    """The options that `read_options` leaves in their type."""

    stack: StackName
    components: list[str]
    checksum: str | None
    repository: str | None
    proxy: str | None
    distro: str | None
    kernel: str | None
    remote_src: bool
    mirror: str
    signing_key: str | None
    check_signatures: bool
    kernel_support: KernelSupport
    installer_options: list[str]
    update_firmware: bool
    rebuild_commands: Mapping[str, object]
    allow_removal: list[str]
    skip_checks: list[Check]
    restart_driver: bool
    work_dir: str
    install_timeout: int
    delivered: Delivered | None


class Options(AsGiven, total=False):
    version: object
    profile: str | None
    source: str | None


class Wanted(AsGiven):
    """A vendor's stack that is to be present always has a version and a profile. What is not set is empty."""

    version: str
    profile: str
    source: str


def url(raw: object) -> str:
    return any_url(with_a_plain_login(raw))


def version(raw: object) -> str:
    if not isinstance(raw, str):
        raise ValueError('YAML has turned it into a number, which makes 24.10 into 24.1. Quote it, as in "24.10"')
    return matching(r"\d+(\.\d+)+(-[\d.]+)?", "a version such as 24.10-1.1.4.0 or 3.2.3")(raw.strip())


def installer_option(raw: object) -> str:
    text = matching(r"--[a-z][a-z0-9_-]*(=[A-Za-z0-9._/,+-]+)?", "an option such as --with-nvmf")(raw)
    if re.search(r"fw-update|add-kernel-support|^--(tmpdir|distro|check-deps-only)\b", text):
        raise ValueError("the module sets it. See update_firmware, kernel_support, work_dir and distro")
    if TAKES_A_VALUE.fullmatch(text.partition("=")[0]):
        raise ValueError("the installer takes the next word for its value, and only switches can be given here")
    return text


def file_name(source: str) -> str:
    return (source.partition("?")[0] if is_url(source) else source).rpartition("/")[2]


def check_source(options: Options, wanted: Wanted, problems: Problems, prefix: str) -> None:
    source, endings = wanted["source"], ENDINGS[wanted["stack"]]
    if is_url(source):
        problems.read(f"{prefix}source", source, url)
    if not file_name(source).endswith(endings):
        problems.add(f"{prefix}source", file_name(source), f"expected a file that ends in {' or '.join(endings)}")
    if wanted["repository"]:
        problems.add(f"{prefix}repository", wanted["repository"], "there is a source too. Keep one of the two")
    if is_url(source) and not options["checksum"]:
        problems.add(f"{prefix}checksum", None, "a download runs as root, so it needs one. Give sha256:...")


def refuse_vendors_options(options: Options, problems: Problems, prefix: str) -> None:
    for key in ("version", "source", "repository", "profile"):
        if options[key]:
            problems.add(prefix + key, options[key], f"it is for a vendor's stack, and the stack is {options['stack']}")


def version_to_install(options: Options, given: str, problems: Problems, prefix: str) -> str:
    """The version in the archive's name, or else the given one."""
    named = ARCHIVE_NAME.match(file_name(options["source"] or ""))
    if named and given and not is_release_of(named[1], given):
        problems.add(f"{prefix}version", given, f"the source is {named[1]}. Correct one, or leave this out")
    if not named and options["version"] is None:
        problems.add(f"{prefix}version", None, f'{options["stack"]} needs one, such as "24.10-1.1.4.0" or "3.2.3"')
    return named[1] if named else given


def check_route(options: Options, problems: Problems, prefix: str) -> None:
    """Note the options that do not go with an archive, or with a repository."""
    is_mlnx_ofed = options["stack"] == "mlnx_ofed"
    if is_mlnx_ofed and not options["source"]:
        if not options["signing_key"] and options["check_signatures"]:
            problems.add(f"{prefix}signing_key", None, "MLNX_OFED's repository needs its key, as a URL or a path")
        if options["kernel_support"] == "build":
            problems.add(f"{prefix}kernel_support", "build", "only the archive can build. Give a source")
    if options["installer_options"] and not (is_mlnx_ofed and options["source"]):
        problems.add(f"{prefix}installer_options", options["installer_options"], "only an archive has an installer")


def read_options(options: Options, problems: Problems, prefix: str = "") -> Wanted:
    wanted: Wanted = {
        **options,
        "repository": problems.read(f"{prefix}repository", options["repository"], url),
        "mirror": problems.read(f"{prefix}mirror", options["mirror"], url) or "",
        "proxy": problems.read(f"{prefix}proxy", options["proxy"], url),
        "version": problems.read(f"{prefix}version", options["version"], version) or "",
        "checksum": problems.read(f"{prefix}checksum", options["checksum"], checksum),
        "distro": problems.read(f"{prefix}distro", options["distro"], word),
        "kernel": problems.read(f"{prefix}kernel", options["kernel"], word),
        "work_dir": problems.read(f"{prefix}work_dir", options["work_dir"], path) or "",
        "profile": options["profile"] or "",
        "source": options["source"] or "",
    }
    problems.read(f"{prefix}signing_key", options["signing_key"], with_a_plain_login)
    problems.read_each(f"{prefix}installer_options", options["installer_options"], installer_option)
    stack = options["stack"]
    if stack not in PROFILES:
        refuse_vendors_options(options, problems, prefix)
        return wanted
    wanted["profile"] = options["profile"] or PROFILES[stack][0]
    if wanted["profile"] not in PROFILES[stack]:
        problems.add(f"{prefix}profile", wanted["profile"], f"{stack} has these: {', '.join(PROFILES[stack])}")
    if options["state"] == "absent":
        return wanted
    if wanted["source"]:
        check_source(options, wanted, problems, prefix)
    wanted["version"] = version_to_install(options, wanted["version"], problems, prefix)
    check_route(options, problems, prefix)
    return wanted

#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: rdma_stack
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Install the inbox, MLNX_OFED or DOCA-OFED stack
description:
  - Installs the distribution's RDMA packages by component, or one of NVIDIA's stacks, and moves between them.
  - Before anything is removed it checks the cards, the archive, the kernel that will boot, Secure Boot, disk space,
    modules that are built against the stack, that no unrelated package would go, and that a DKMS driver builds.
  - A vendor's driver is installed for the kernel that boots next. A reboot is pending if the running one lacks it.
  - The inbox stack includes the kernel's RDMA modules, where a cloud image of Ubuntu or EL lacks them.
  - From DOCA 2.6, a newer version from a repository, a wider profile and a new kernel need no uninstall.
  - Replacing the stack of a host whose fabric is in use needs O(allow_disruption). That step cannot be undone, but the
    next run finishes it if it is cut off. The vendor's packages are then held against updates.
options:
  stack:
    description: V(auto) keeps a vendor's stack that is there, and is otherwise V(inbox). V(keep) touches nothing.
    type: str
    choices: [auto, inbox, mlnx_ofed, doca, keep]
    default: auto
  components:
    description: The parts of the inbox stack. V(core) is always installed.
    type: list
    elements: str
    choices: [core, diagnostics, perftest, pyverbs, libfabric, firmware_tools]
    default: [core, diagnostics, perftest]
  version:
    description: The vendor's version, in quotes. If O(source) has the archive's usual name, that gives it.
    type: raw
  profile:
    description:
      - The set of packages. MLNX_OFED's default is V(all).
      - DOCA has V(ofed), which is its default, V(roce), V(networking), V(all), V(ofed-userspace) and,
        from 3.2, V(host-basic).
    type: str
    choices: [all, basic, hpc, guest, hypervisor, vma, vma-eth, vma-vpi, xlio, dpdk, bluefield, kernel-only, ofed, roce,
      networking, ofed-userspace, host-basic]
  source:
    description:
      - MLNX_OFED's C(.tgz) or C(.iso), or DOCA's offline package C(doca-host), as a URL or a file on the controller.
      - The controller fetches a URL once for all hosts. Without a source, the stack comes from its repository.
    type: str
  remote_src:
    description: Whether O(source) is a file on the host, or a URL that each host fetches itself.
    type: bool
    default: false
  checksum:
    description: That of O(source), as in V(sha256:0123...). Required for a URL.
    type: str
  repository:
    description: The repository's whole URL. Unset, it is O(mirror), the stack, version, distribution and architecture.
    type: str
  mirror:
    description: A server that is laid out as NVIDIA's is.
    type: str
    default: https://linux.mellanox.com/public/repo
  signing_key:
    description:
      - The repository's key, as a URL, a path on the host, or its text.
      - For DOCA the default is NVIDIA's present key and its retired one, as far as O(mirror) has them.
    type: str
  check_signatures:
    description: Whether the repository must be signed by O(signing_key).
    type: bool
    default: true
  proxy:
    description: An HTTP proxy for O(source), the key and the repository.
    type: str
  distro:
    description: NVIDIA's name for the distribution to take the host for, such as V(rhel9.4).
    type: str
  kernel:
    description: In an image, the kernel to install for. The default is the newest there.
    type: str
  kernel_support:
    description:
      - V(build) runs C(--add-kernel-support) or C(doca-kernel-support) on one host for each kernel and distribution,
        keeps the result in O(cache_dir), and gives it to the others. V(prebuilt) takes the vendor's own modules.
      - V(auto) is V(dkms) on Debian and Ubuntu and from DOCA 3.2 on, else V(build) for an archive, else V(prebuilt).
    type: str
    choices: [auto, dkms, build, prebuilt]
    default: auto
  installer_options:
    description: More options for C(mlnxofedinstall), such as V(--with-nvmf).
    type: list
    elements: str
    default: []
  update_firmware:
    description: Whether to flash the adapters with this version's firmware, once. It runs from the next reboot.
    type: bool
    default: false
  rebuild_commands:
    description:
      - A shell command for each module that depends on the stack and is not DKMS's, such as C(ko2iblnd).
      - It runs after the install, with the kernel's release in E(KERNEL).
    type: dict
    default: {}
  allow_removal:
    description: Packages outside the stack that may be removed with the old one.
    type: list
    elements: str
    default: []
  skip_checks:
    description:
      - Checks that you know to be wrong for this host.
      - With V(boot_kernel), the stack is installed for the kernel that runs, whichever seems to boot next.
      - V(trial_build) saves one build of a DKMS driver. One that does not build then leaves the install unfinished.
    type: list
    elements: str
    choices: [cards, boot_kernel, secure_boot, disk_space, dependent_modules, trial_build]
    default: []
  restart_driver:
    description:
      - With O(allow_disruption), whether to load a new driver by restarting C(openibd).
      - Otherwise, and if storage, a program, an IPoIB bond or the management network holds the driver, a reboot is
        pending.
    type: bool
    default: true
  work_dir:
    description: Where on the host to unpack and build. What is put there is always removed.
    type: str
    default: /var/tmp
  cache_dir:
    description: Where the controller keeps downloads and builds.
    type: str
    default: ~/.ansible/fabricops-rdma
  install_timeout:
    description: Seconds for each of the vendor's scripts, and for waiting on an install that is still running.
    type: int
    default: 7200
  delivered:
    description: Set by the action plugin to the files that it has brought. Leave it unset.
    type: dict
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
  - fabricops.rdma.common.disruption
"""

EXAMPLES = r"""
- name: Install the distribution's stack with its Python bindings
  fabricops.rdma.rdma_stack:
    stack: inbox
    components: [core, diagnostics, pyverbs]

- name: Install MLNX_OFED from a file on the controller
  fabricops.rdma.rdma_stack:
    stack: mlnx_ofed
    source: MLNX_OFED_LINUX-24.10-1.1.4.0-rhel9.4-x86_64.tgz
    profile: hpc

- name: Install DOCA-OFED from a mirror
  fabricops.rdma.rdma_stack:
    stack: doca
    version: "3.2.3"
    mirror: https://mirror.example.com/nvidia
"""

RETURN = r"""
stack:
  description: The stack's C(name), its installed C(version), the C(loaded_version), and the C(stale_modules).
  returned: success
  type: dict
build:
  description: Where the host keeps what was built for its kernel.
  returned: when there is a build
  type: str
"""

# Mitogen sends a file when it is imported, and in the middle of an install the connection may be gone.
from ansible.module_utils import urls  # noqa: F401  # pylint: disable=unused-import

# Mitogen knows a Python module by the words "from ansible.module_utils.basic".
from ..module_utils._core.discreet import DiscreetModule
from ..module_utils._core.entry import manage
from ..module_utils._subjects.rdma_stack.compare import compare
from ..module_utils._subjects.rdma_stack.options import OPTIONS


def main() -> None:
    module = DiscreetModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare)


if __name__ == "__main__":
    main()

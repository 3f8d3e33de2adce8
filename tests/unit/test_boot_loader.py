import pytest

from plugins.module_utils._core.changes import Changes
from plugins.module_utils._core.converge import Transaction
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._subjects.boot_image.loader import GRUB_DROP_IN, compare_loader


def apply(host, wanted, recorded):
    changes = Changes(host)
    compare_loader(changes, wanted, recorded)
    Transaction().apply(changes)
    return [command for command in host.commands if "--info" not in command]


def test_grubby_drops_only_what_the_collection_wrote(host):
    host.install("grubby", 'args="quiet ip=old rd.neednet=1"')
    assert apply(host, ["rd.neednet=1", "ip=new"], ["rd.neednet=1", "ip=old"]) == [
        "grubby --update-kernel=ALL --remove-args=ip=old",
        "grubby --update-kernel=ALL --args=ip=new",
    ]


def test_debians_grub_gets_a_drop_in_and_is_updated_once(host):
    host.install("update-grub")
    assert apply(host, ["ip=new"], []) == ["update-grub"]
    assert host.read(GRUB_DROP_IN).endswith('GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX ip=new"\n')
    host.put({"/boot/grub/grub.cfg": "linux /vmlinuz ip=new"})
    assert apply(host, ["ip=new"], ["ip=new"]) == ["update-grub"]


def test_without_a_boot_loader_the_arguments_are_in_the_message(host):
    with pytest.raises(FabricError, match="give the boot server these arguments: ip=new"):
        apply(host, ["ip=new"], [])


def test_grubby_keeps_the_sites_own_word_of_the_same_key(host):
    host.install("grubby", 'args="quiet ip=eno1:dhcp"')
    assert apply(host, ["ip=new"], []) == ["grubby --update-kernel=ALL --args=ip=eno1:dhcp ip=new"]

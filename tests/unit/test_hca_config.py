import pytest
from stand_ins import sysfs
from stand_ins.mstconfig import Firmware

from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._fabric.function_guids import function_guids
from plugins.module_utils._subjects.hca_config import keys, mstconfig

BOOT_ID = "/proc/sys/kernel/random/boot_id"
WANTED = [{"port_types": ["ethernet"], "virtual_functions": 8, "boot_rom": "uefi", "settings": {"log_bar_size": "0x5"}}]


@pytest.fixture
def firmware(host):
    for function in "01":
        sysfs.add_card(host.root, f"mlx5_{function}", f"ib{function}", address=f"0000:41:00.{function}")
    values = {"LINK_TYPE_P1": "1", "LINK_TYPE_P2": "1", "SRIOV_EN": "0", "NUM_OF_VFS": "0", "LOG_BAR_SIZE": "5"}
    card = Firmware(**values, EXP_ROM_UEFI_x86_ENABLE="0", EXP_ROM_PXE_ENABLE="1")
    host.install("mstconfig", card)
    host.put({BOOT_ID: "first"})
    return card


def needs(host, adapters=None):
    done, pending = host.converge("hca_config", adapters=adapters or WANTED)
    return bool(done), [entry["needs"] for entry in pending]


def test_values_are_set_once_and_hold_from_the_next_boot(host, firmware):
    assert needs(host) == (True, ["reboot"])
    assert list(firmware.next_boot.values()) == ["2", "2", "1", "8", "5", "1", "0"]
    assert needs(host) == (False, ["reboot"])
    firmware.power_cycle()
    host.put({BOOT_ID: "second"})
    assert needs(host) == (False, [])
    assert sum(" set " in command for command in host.commands) == 1


def test_after_one_reboot_a_power_cycle_is_asked_for(host, firmware):
    needs(host)
    host.put({BOOT_ID: "second"})
    done, pending = host.converge("hca_config", adapters=WANTED)
    assert (done, [entry["needs"] for entry in pending]) == ([], ["attention"])
    assert "Power the host off and on" in pending[0]["what"]


def test_a_port_that_carries_traffic_keeps_its_type_without_consent(host, firmware):
    host.answers["ip"] = '[{"ifname": "ib1", "addr_info": [{"local": "10.0.0.1", "prefixlen": 8, "scope": "global"}]}]'
    assert needs(host, [{"port_types": ["eth"]}]) == (False, ["disruption"])


def test_a_key_that_the_card_lacks_changes_nothing(host, firmware):
    with pytest.raises(FabricError, match=r"has no setting NUM_OF_VF\. Did you mean 'NUM_OF_VFS'"):
        needs(host, [{"port_types": ["eth"], "settings": {"NUM_OF_VF": 4}}])
    assert firmware.next_boot == firmware.current


def card_with(host, **values):
    card = Firmware(**values)
    host.install("mstconfig", card)
    return card


def test_values_that_touch_each_other_are_read(host, firmware):
    card = card_with(host, SRIOV_EN="0", PARTIAL_WRITE_CACHE_MODE="3")
    assert "(3)ADDRESS_BASED" in card.row("PARTIAL_WRITE_CACHE_MODE")
    assert needs(host, [{"settings": {"PARTIAL_WRITE_CACHE_MODE": "ADDRESS_BASED"}}]) == (False, [])


@pytest.mark.parametrize("value", [26, "0x1a", "1A"])
def test_a_hexadecimal_key_gets_the_number_that_is_meant_and_its_old_one_back(host, firmware, value):
    key = "SWITCH_COMPT_FEATURE_MASK"
    card, adapters = card_with(host, **{key: "16"}), [{"settings": {key: value}}]
    step = host.compare("hca_config", adapters=adapters).steps[0]
    step.apply()
    assert (card.next_boot[key], card.current[key]) == ("26", "16")
    step.undo()
    assert card.next_boot[key] == "16"
    assert needs(host, adapters) == (True, ["reboot"])


def test_a_hidden_key_is_set_after_the_one_that_unlocks_it(host, firmware):
    card = card_with(host, ADVANCED_PCI_SETTINGS="0", MAX_ACC_OUT_READ="0")
    for lock in ({}, {"ADVANCED_PCI_SETTINGS": False}):
        with pytest.raises(FabricError, match="only with ADVANCED_PCI_SETTINGS: 1"):
            needs(host, [{"settings": {"MAX_ACC_OUT_READ": 44, **lock}}])
    adapters = [{"settings": {"max_acc_out_read": 44, "ADVANCED_PCI_SETTINGS": True}}]
    assert host.compare("hca_config", adapters=adapters).deferred
    assert needs(host, adapters) == (True, ["reboot"])
    assert card.next_boot == {"ADVANCED_PCI_SETTINGS": "1", "MAX_ACC_OUT_READ": "44"}
    assert needs(host, adapters) == (False, ["reboot"])


def test_two_entries_for_one_card_are_refused(host, firmware):
    with pytest.raises(FabricError, match="are one card"):
        needs(host, [{"adapter": "ib0", "virtual_functions": 8}, {"adapter": "ib1", "boot_rom": "none"}])


@pytest.fixture
def functions(host, firmware):
    """Each PCI function has its own value of some keys, and shares the rest."""
    own = {"LEGACY_BOOT_PROTOCOL": "1", "PF_TOTAL_SF": "0"}
    shared = {"PER_PF_NUM_SF": "0", "EXP_ROM_PXE_ENABLE": "1"}
    by_address = {f"0000:41:00.{number}": Firmware(**own, **shared) for number in "01"}

    def answer(argv):
        result = by_address[argv[2]](argv)
        for function in by_address.values():
            function.next_boot.update({key: by_address[argv[2]].next_boot[key] for key in shared})
        return result

    host.install("mstconfig", answer)
    return list(by_address.values())


def values_of(functions, key):
    return [function.next_boot[key] for function in functions]


def test_an_item_for_all_cards_reaches_each_functions_own_keys(host, functions):
    adapters = [{"boot_rom": "none", "settings": {"pf_total_sf": 8, "PER_PF_NUM_SF": 1}}]
    assert needs(host, adapters) == (True, ["reboot", "reboot"])
    assert values_of(functions, "PF_TOTAL_SF") == ["8", "8"]
    assert values_of(functions, "LEGACY_BOOT_PROTOCOL") == ["0", "0"]
    assert sum("PER_PF_NUM_SF=1" in command for command in host.commands) == 1
    host.put({BOOT_ID: "second"})
    assert needs(host, adapters) == (False, ["attention", "attention"])
    for function in functions:
        function.power_cycle()
    assert needs(host, adapters) == (False, [])


@pytest.mark.parametrize("repeated", [{}, {"PER_PF_NUM_SF": 1}])
def test_each_function_can_be_named_for_its_own_keys(host, functions, repeated):
    second = {"adapter": "ib1", "settings": {"PF_TOTAL_SF": 8, "PER_PF_NUM_SF": 1}}
    needs(host, [second])
    assert values_of(functions, "PF_TOTAL_SF") == ["0", "8"]
    needs(host, [{"adapter": "ib0", "settings": {"PF_TOTAL_SF": 4, **repeated}}, second])
    assert (values_of(functions, "PF_TOTAL_SF"), values_of(functions, "PER_PF_NUM_SF")) == (["4", "8"], ["1", "1"])


def test_a_card_that_gives_most_of_its_keys_is_set(host, firmware):
    firmware.unreadable = "nv_host_priv_conf"
    assert needs(host) == (True, ["reboot"])
    assert needs(host) == (False, ["reboot"])
    assert "nv_host_priv_conf" in host.compare("hca_config", adapters=WANTED).notes[0]


@pytest.mark.parametrize("entry", [{"port_types": ["eth"]}, {"settings": {"HOST_PRIV_LEVEL": 1}}])
def test_a_key_that_could_not_be_read_is_not_taken_for_one_that_the_card_lacks(host, firmware, entry):
    card_with(host, SRIOV_EN="0").unreadable = "some_conf"
    with pytest.raises(FabricError, match=r"could not read.* some_conf") as raised:
        needs(host, [entry])
    assert "Secure Boot" not in str(raised.value)


@pytest.mark.parametrize(("error", "is_named"), [("Failed to open the device", True), ("Unsupported device", False)])
def test_secure_boot_is_named_only_if_the_card_cannot_be_opened(host, firmware, error, is_named):
    host.install("mstconfig", lambda argv: Result(argv, 3, f"-E- {error}"))
    with pytest.raises(FabricError, match=error) as raised:
        needs(host)
    assert ("Secure Boot" in str(raised.value)) == is_named


def test_real_output(samples):
    def read(name):
        return mstconfig.parse((samples / "tool_output/mlxconfig" / name).read_text())

    assert read("mlxconfig_cx3pro.txt")["LINK_TYPE_P1"] == (None, "ETH(2)", False)
    fourth = read("mlxconfig_e_cx4_fixture.txt")
    assert (len(fourth), fourth["KEEP_IB_LINK_UP_P2"][:2]) == (4, ("True(1)", "True(1)"))
    assert fourth["MEMIC_SIZE_LIMIT"][:2] == ("_256KB(1)", "DISABLED(0)")
    assert read("mlxconfig_e_cx9_fixture.txt")["PCI_DOWNSTREAM_PORT_OWNER[0]"].current == "148"
    assert read("mstconfig_e_cx4lx_long.tmpl")["ROCE_NEXT_PROTOCOL"].next_boot == "254"
    assert keys.boot_keys("legacy", read("mlxconfig_cx5_vpi.txt")) == {
        "EXP_ROM_UEFI_x86_ENABLE": "0",
        "LEGACY_BOOT_PROTOCOL": "1",
        "EXP_ROM_PXE_ENABLE": "1",
    }
    assert set(keys.boot_keys("none", read("mstconfig_cx3_vpi.txt")).values()) == {"0"}


def test_function_guids_are_unique_and_never_change():
    guids = {
        guid
        for card in range(2000)
        for number in range(16)
        for guid in function_guids(f"0x0002c9030031{card:04x}", number)
    }
    assert len(guids) == 2000 * 16 * 2
    assert function_guids("0x0002c903003178f1", 0) == ("0xfab8505f4b186452", "0xfab8505f4b186453")

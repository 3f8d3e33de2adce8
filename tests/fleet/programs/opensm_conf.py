"""opensm.conf as opensm 3.3.23 reads it: the options that sites commonly set, with its defaults."""

DEFAULTS = {
    **dict.fromkeys(("guid", "m_key"), "0x0000000000000000"),
    **dict.fromkeys(("sm_key", "sa_key"), "0x0000000000000001"),
    **dict.fromkeys(("sm_priority", "lmc", "sm_sl", "log_max_size", "m_key_protection_level", "qos_max_vls"), "0"),
    **dict.fromkeys(("qos", "reassign_lids", "honor_guid2lid_file", "allow_both_pkeys", "use_ucast_cache"), "FALSE"),
    **dict.fromkeys(("daemon", "sm_inactive", "ignore_other_sm", "connect_roots", "force_log_flush"), "FALSE"),
    **dict.fromkeys(("sweep_on_trap", "keep_pkey_indexes", "accum_log_file"), "TRUE"),
    **dict.fromkeys(("routing_engine", "root_guid_file", "qos_sl2vl", "qos_vlarb_high", "qos_vlarb_low"), "(null)"),
    "subnet_prefix": "0xfe80000000000000",
    "sweep_interval": "10",
    "subnet_timeout": "18",
    "max_op_vls": "5",
    "sminfo_polling_timeout": "10000",
    "polling_retry_number": "4",
    "transaction_timeout": "200",
    "log_flags": "0x03",
    "part_enforce": "both",
    "console": "off",
    "log_file": "/var/log/opensm.log",
    "partition_config_file": "/etc/opensm/partitions.conf",
}
NVIDIAS_DEFAULTS = {**DEFAULTS, "master_sm_priority": "14"}
HIGHEST = {"sm_priority": 15, "lmc": 7}


def read_value(name, text):
    """Give the value that opensm holds afterwards, and its complaint."""
    usual = NVIDIAS_DEFAULTS[name]
    if usual in ("TRUE", "FALSE"):
        return "TRUE" if text == "TRUE" else "FALSE", None
    if not usual[0].isdigit():
        return text, None
    try:
        number = int(text, 8) if text.isdigit() and text[0] == "0" else int(text, 0)
    except ValueError:
        return usual, f"-E- Parsing error in field {name}, expected numeric input received: {text}"
    if number > HIGHEST.get(name, number):
        return usual, f" Invalid Cached Option Value:{name} = {number}:Using Default:{usual}"
    return f"0x{number:0{len(usual) - 2}x}" if usual.startswith("0x") else str(number), None


def parse(text, known):
    """Give the settings that the file makes, and what opensm prints about it."""
    settings, messages = {}, []
    for line in text.splitlines():
        name, *rest = line.partition("#")[0].split(None, 1) or [None]
        if name in known:
            settings[name], complaint = read_value(name, "".join(rest).strip())
            messages.append(complaint or f" Loading Cached Option:{name} = {settings[name]}")
        elif name:
            messages.append(f' Unrecognized token: "{name}"')
    return settings, messages

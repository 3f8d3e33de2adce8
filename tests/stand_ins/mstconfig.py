"""A card's firmware settings behind mstconfig's command line. It keeps current and next-boot values apart."""

from plugins.module_utils._core.commands import Result

NAMES = {
    "LINK_TYPE": {"1": "IB", "2": "ETH"},
    "LEGACY_BOOT_PROTOCOL": {"0": "NONE", "1": "PXE"},
    "_EN": {"0": "False", "1": "True"},
}


def names_for(key):
    return next((names for part, names in NAMES.items() if part in key), {})


class Firmware:
    def __init__(self, **values):
        self.current, self.next_boot = dict(values), dict(values)

    def power_cycle(self):
        self.current = dict(self.next_boot)

    def row(self, key):
        cells = (
            f"{names_for(key)[value]}({value})" if names_for(key) else value
            for value in (self.current[key], self.current[key], self.next_boot[key])
        )
        return f"        {key}   {'   '.join(cells)}"

    def __call__(self, argv):
        words = argv[3:]
        if words == ["-e", "query"]:
            return Result(
                argv, 0, "\n".join(["Configurations:  Default  Current  Next Boot", *map(self.row, self.current)])
            )
        assert words[:2] == ["-y", "set"], argv
        for key, value in (word.split("=") for word in words[2:]):
            number = {name.lower(): number for number, name in names_for(key).items()}.get(value.lower(), value)
            if key not in self.current or not number.isdigit():
                return Result(argv, 3, f"-E- Bad parameter value {key}")
            self.next_boot[key] = number
        return Result(argv, 0, "Applying... Done!")

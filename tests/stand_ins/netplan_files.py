"""A site's netplan files that give ib0 a route, each with what adoption leaves of it."""

HEAD = "# By the site.\nnetwork:\n  version: 2\n  ethernets:\n"
ROUTES = "routes: [{to: 10.9.0.0/16, via: 10.20.0.1}]"
ENO1 = "    eno1: {mtu: 9000}\n"
FILES = {
    "an alias": (
        f"{HEAD}    ib1: &common\n      {ROUTES}\n    ib0: *common\n",
        f"{HEAD}    ib1: &common\n      {ROUTES}\n",
    ),
    "an anchor that another uses": (
        f"{HEAD}    ib0: &common\n      mtu: 2044\n      {ROUTES}\n    ib1: *common  # The same.\n",
        f"{HEAD}    ib1: {{mtu: 2044, {ROUTES}}}  # The same.\n",
    ),
    "anchors within it": (
        f"{HEAD}    ib0:\n      mtu: &size 2044\n      routes: &far\n      - to: 10.9.0.0/16\n        via: 10.20.0.1\n"
        "    ib1: {mtu: *size, routes: *far}\n",
        f"{HEAD}    ib1: {{mtu: 2044, {ROUTES}}}\n",
    ),
    "an alias of its routes": (
        f"{HEAD}    ib1:\n      {ROUTES.replace('[', '&far [')}\n    ib0:\n      routes: *far\n",
        f"{HEAD}    ib1:\n      {ROUTES.replace('[', '&far [')}\n",
    ),
    "flow style with a quoted brace": (
        f'{HEAD}    "ib0": {{\n      nameservers: {{search: ["a}}#b"]}},\n      {ROUTES}\n    }}\n{ENO1}',
        HEAD + ENO1,
    ),
    "a tagged key and a tab": (f"{HEAD}    ib0:\n      !!str {ROUTES.replace(' ', chr(9), 1)}\n{ENO1}", HEAD + ENO1),
    "the next entry's comment": (
        f"{HEAD}    ib0:\n# Far away.\n      {ROUTES}\n      # mtu: 4092\n\n    # Management.\n{ENO1}",
        f"{HEAD}\n    # Management.\n{ENO1}",
    ),
    "a section that comes twice": (
        f"{HEAD}    ib0:\n      {ROUTES}\n{ENO1}  ethernets:\n    ib0:\n      mtu: 2044\n    eno2: {{}}\n",
        f"{HEAD}{ENO1}  ethernets:\n    eno2: {{}}\n",
    ),
    "a section's only entry": (f"{HEAD}    ib0:\n      {ROUTES}", f"{HEAD}    {{}}\n"),
    "JSON": (
        '{"network": {"ethernets": {\n "ib0": {\n  "routes": [{"to": "10.9.0.0/16", "via": "10.20.0.1"}]\n },\n'
        ' "eno1": {}\n}}}\n',
        '{"network": {"ethernets": {\n "eno1": {}\n}}}\n',
    ),
}

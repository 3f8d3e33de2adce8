"""The names that a playbook can rely on, as the collection's documentation gives them."""

import ast

import yaml
from lab.places import PROJECT

from plugins.module_utils._fabric.catalogue import KINDS
from plugins.plugin_utils._model import network, variables


def documented(path, name):
    texts = (node.value.value for node in ast.parse(path.read_text()).body if is_assignment_to(node, name))
    return yaml.safe_load(next(texts, "")) or {}


def is_assignment_to(node, name):
    return isinstance(node, ast.Assign) and node.targets[0].id == name


def with_children(entries, key):
    for name, entry in entries.items():
        yield name
        yield from (f"{name}.{child}" for child in with_children(entry.get(key, {}), key))


def public_names():
    names = [f"playbook {path.stem}" for path in PROJECT.glob("playbooks/*.yml")]
    for path in PROJECT.glob("plugins/modules/[a-z]*.py"):
        options = documented(path, "DOCUMENTATION").get("options", {})
        names += [f"module {path.stem} option {name}" for name in with_children(options, "suboptions")]
        names += [f"module {path.stem} result {name}" for name in with_children(documented(path, "RETURN"), "contains")]
    for path in PROJECT.glob("roles/*/meta/argument_specs.yml"):
        names += [f"role {name}" for name in yaml.safe_load(path.read_text())["argument_specs"]["main"]["options"]]
    return sorted(names)


def all_names():
    return {
        *public_names(),
        *(f"finding {code}" for code in KINDS),
        *(f"variable {name}" for name in variables.KNOWN),
        *(f"network {key}" for key in network.KEYS),
    }

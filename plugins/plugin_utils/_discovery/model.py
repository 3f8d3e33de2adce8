"""A running cluster's model. Pure."""

from __future__ import annotations

from typing import NamedTuple

from ...module_utils._core.shapes import DescribedManager, Survey
from ...module_utils._facts.installed import VENDOR_STACKS
from .._model.building import ModelError, build_plan
from .._model.inventory import HostVariables, Inventory
from .networks import Finder

SOFT_LINK_TYPES = {"rdma_rxe": "roce", "siw": "iwarp"}


class Model(NamedTuple):
    shared: HostVariables
    by_host: dict[str, HostVariables]
    unexpressed: list[str]


def own_variables(survey: Survey) -> HostVariables:
    options, facts = survey["configuration"]["module_options"], survey["facts"]
    links = [
        {"interface": device["ports"][0]["interface"], "type": SOFT_LINK_TYPES[device["driver"]]}
        for device in facts["devices"]
        if device["driver"] in SOFT_LINK_TYPES
    ]
    variables: HostVariables = {"fabric_stack": "keep" if facts["stack"]["name"] in VENDOR_STACKS else "inbox"}
    if options:
        variables["fabric_kernel_modules"] = {"options": options}
    if links:
        variables["fabric_soft_rdma"] = links
    return variables


def remarks(host: str, survey: Survey) -> list[str]:
    found, stack = survey["configuration"], survey["facts"]["stack"]
    texts = list(found["unexpressed"])
    texts += [text for manager in found["managers"] for text in manager["unexpressed"]]
    texts += [text for interface in found["interfaces"].values() for text in interface["unexpressed"]]
    if len(found["managers"]) > 1:
        texts.append("it runs several subnet managers, of which the first is taken. Describe them with fabric_planes")
    if stack["name"] in VENDOR_STACKS:
        texts.append(f"{stack['name']} {stack['version']} is kept as it is, since its source is not known")
    if survey["facts"]["devices"] and not found["interfaces"]:
        texts.append("it has RDMA over Ethernet or no IPoIB. Add a network of type roce or iwarp to have that verified")
    return [f"{host}: {text}" for text in texts]


def disagreements(managers: dict[str, DescribedManager]) -> list[str]:
    """The first is the master."""
    texts = []
    for host, manager in list(managers.items())[1:]:
        master_host, master = next(iter(managers.items()))
        differs = {
            "partitions": manager["partitions"] != master["partitions"],
            "options": manager["options"] != master["options"],
        }
        texts += [
            f"{host}: its subnet manager has other {what} than {master_host}'s, which are the ones taken"
            for what in differs
            if differs[what]
        ]
    return texts


def planning_problems(shared: HostVariables, by_host: dict[str, HostVariables]) -> list[str]:
    try:
        build_plan(Inventory({"all": list(by_host)}, lambda host: {**shared, **by_host[host]}))
    except ModelError as error:
        return [f"To be mended before site can run: {problem}" for problem in error.problems]
    return []


def discover_model(surveys: dict[str, Survey]) -> Model:
    running = [(host, own[0]) for host, survey in surveys.items() if (own := survey["configuration"]["managers"])]
    managers = dict(sorted(running, key=lambda entry: -entry[1]["priority"]))
    master = next(iter(managers.values()), DescribedManager(priority=0, options={}, partitions=[], unexpressed=[]))
    finder = Finder(surveys, {partition["pkey"]: partition for partition in master["partitions"]})
    finder.find()
    shared: HostVariables = {
        "fabric_subnet_managers": list(managers),
        "fabric_opensm_options": master["options"],
        "fabric_networks": finder.networks,
    }
    by_host = {host: {**finder.variables_of(host), **own_variables(survey)} for host, survey in surveys.items()}
    unexpressed = [text for host, survey in surveys.items() for text in remarks(host, survey)]
    unexpressed += finder.unexpressed + disagreements(managers) + planning_problems(shared, by_host)
    return Model(shared, by_host, unexpressed)

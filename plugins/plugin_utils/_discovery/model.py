"""A running cluster's model. Pure."""

from __future__ import annotations

from typing import NamedTuple

from ...module_utils._core.errors import FabricError
from ...module_utils._core.types import Json
from ...module_utils._facts.installed import VENDOR_STACKS
from .._model.inventory import Inventory
from .._model.plan import build_plan
from .networks import Finder


class Model(NamedTuple):
    shared: Json
    by_host: dict[str, Json]
    unexpressed: list[str]


def own_variables(survey: Json) -> Json:
    options, facts = survey["configuration"]["module_options"], survey["facts"]
    links = [
        {"interface": device["ports"][0]["interface"], "type": "roce" if device["driver"] == "rdma_rxe" else "iwarp"}
        for device in facts["devices"]
        if device["driver"] in ("rdma_rxe", "siw")
    ]
    variables = {
        "fabric_stack": "keep" if facts["stack"]["name"] in VENDOR_STACKS else "inbox",
        "fabric_kernel_modules": {"options": options} if options else None,
        "fabric_soft_rdma": links,
    }
    return {name: value for name, value in variables.items() if value}


def remarks(host: str, survey: Json) -> list[str]:
    found, stack = survey["configuration"], survey["facts"]["stack"]
    texts = [
        text for part in (found, *found["managers"], *found["interfaces"].values()) for text in part["unexpressed"]
    ]
    if len(found["managers"]) > 1:
        texts.append("it runs several subnet managers, of which the first is taken. Describe them with fabric_planes")
    if stack["name"] in VENDOR_STACKS:
        texts.append(f"{stack['name']} {stack['version']} is kept as it is, since its source is not known")
    if survey["facts"]["devices"] and not found["interfaces"]:
        texts.append("it has RDMA over Ethernet or no IPoIB. Add a network of type roce or iwarp to have that verified")
    return [f"{host}: {text}" for text in texts]


def planning_problems(shared: Json, by_host: dict[str, Json]) -> list[str]:
    try:
        build_plan(Inventory({"all": list(by_host)}, lambda host: {**shared, **by_host[host]}))
    except FabricError as error:
        return [f"To be mended before site can run: {problem}" for problem in error.details["problems"]]
    return []


def discover_model(surveys: dict[str, Json]) -> Model:
    managers = {
        host: own["configuration"]["managers"][0] for host, own in surveys.items() if own["configuration"]["managers"]
    }
    order = sorted(managers, key=lambda host: -managers[host]["priority"])
    master: Json = managers[order[0]] if order else {"partitions": [], "options": {}}
    finder = Finder(surveys, {partition["pkey"]: partition for partition in master["partitions"]})
    finder.find()
    shared = {
        "fabric_subnet_managers": order,
        "fabric_opensm_options": master["options"],
        "fabric_networks": finder.networks,
    }
    by_host = {host: {**finder.host_variables[host], **own_variables(survey)} for host, survey in surveys.items()}
    unexpressed = [text for host, survey in surveys.items() for text in remarks(host, survey)] + finder.unexpressed
    unexpressed += [
        f"{host}: its subnet manager has other {key} than {order[0]}'s, which are the ones taken"
        for host in order
        for key in ("partitions", "options")
        if managers[host][key] != master[key]
    ]
    return Model(shared, by_host, unexpressed + planning_problems(shared, by_host))

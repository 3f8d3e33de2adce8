breaking_changes:
  - >-
    Beside tenants, a host that is in no tenant and is no subnet manager no longer becomes a full member of a network
    that has a ``pkey`` and names no members: ``plan`` and every other playbook refuse the model. To upgrade, run ``plan``,
    and add the line that it gives to each such network, such as ``members: "heads,storage", limited_members: all``.
    With the same hosts named, no port changes.
  - >-
    Two networks on one plane whose ``tenant`` names different groups are two tenants, even while the groups have the same
    hosts. To upgrade a model in which they are one tenant's, name the same group in both.
  - >-
    A change of a port's first key waits in a run that skips the tag ``ipoib``, such as the first step of the workflow in
    slices. Make such a change with an unsliced ``site``.
  - >-
    opensm - adding a port to a partition with ``indx0`` on a running subnet manager needs ``allow_disruption``, as in the
    playbooks. Add that option to a task that does so.
  - >-
    In a model without tenants, making all limited members of a partition full ones needs ``fabric_allow_disruption`` and
    a run without ``--limit``, since a checkout from before the tenants looks the same. Give both for such a change.
  - >-
    On UFM, a run with ``--limit`` that has no earlier ``fabric-output`` adds a host to a partition only if the limit has
    one of the ledger's keepers or a member of that partition. The summary names the hosts to add.
security_fixes:
  - >-
    No half-made change lets one tenant reach another. A host that still holds a tenant's key gains nothing, a move is one
    step, a model from before the tenants promotes nobody, and a closed default partition stays closed.
  - With consent a host loses a membership whether or not it answers, and a renamed machine is known by its GUID.
  - A subnet manager takes only partitions that were worked out from the ledger that it has now, so overlapping runs delete no member.
  - An older ledger on another subnet manager no longer brings back a membership that was taken away.
  - On UFM, a partition that the ledger lacks and that has any unknown port needs ``fabric_adopt``.
minor_changes:
  - >-
    UFM's ledger is kept on the hosts, so a job needs no ``fabric-output`` of an earlier one. The first ``site`` copies
    ``ufm-<plane>.json`` of 1.1.0 there; if you have that file, keep it until then.
  - >-
    ``site``, ``drift`` and ``verify`` name keys and tenants' members that the model does not account for, with the warnings
    ``pkey_not_in_model``, ``member_not_in_model`` and ``partitions_unread``. ``verify`` reads UFM for that.
  - A tenant whose group exists and is empty is a tenant with no hosts.
  - opensm - the new option ``instances[].ledger_checksum`` takes the ``checksum`` that ``drift_info`` returns with each ledger.
bugfixes:
  - A port that waits to join its network's partition is untested, and no longer proven.
  - A host that moves keeps its old interface when UFM or a subnet manager fails, when a tag skips the managers, and in a job slice.
  - An empty ``fabric_subnet_managers`` stops no running subnet manager until another answers.
  - A new MTU, rate or service level on UFM is pending until the fabric shows it.
  - "``teardown`` removes the model's partitions from UFM without a ledger too, and fails if one stays."
release_summary: >-
  Access fails closed: no half-made change lets one tenant reach another, and UFM needs no folder on the controller.
  Read the breaking changes before the first run; ``plan`` finds those that concern the model.

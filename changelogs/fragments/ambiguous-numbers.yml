breaking_changes:
  - 'A ``pkey`` of four digits without ``0x``, or with a leading zero, is refused in the model and in every module. It was read as
    decimal or octal. To upgrade, run ``plan`` and write the line that it gives. To keep the partition that you have, take the
    decimal reading (the octal one for an unquoted ``0010``), as in ``pkey: "0x03e9"`` for ``1001``.'
  - 'A ``fabric_host_number`` or ``offset`` that YAML reads as octal is refused. To upgrade without renumbering, run ``plan``
    and write the value that it gives for keeping the addresses, as in ``fabric_host_number: 8`` for ``010``.
    The warning ``number_ambiguous`` is no longer given, and a waiver may still name it.'

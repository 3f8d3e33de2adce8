bugfixes:
  - Under netplan, adoption could drop routes and other settings without naming them, if the site's entry had them through
    a YAML alias or from a second file. It could also leave an alias without its anchor, and removed the comment above the
    next entry. The files are now read with a YAML parser.
breaking_changes:
  - On a host that uses netplan, the ``ipoib`` module needs PyYAML. netplan brings it for ``/usr/bin/python3``. If
    ``ansible_python_interpreter`` names another Python, such as a virtual environment's, run ``pip install PyYAML`` with
    that one first.

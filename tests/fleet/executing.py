"""One execution on a host: a module's real main(), in this process."""

import contextlib
import importlib
import io
import json
import traceback
from unittest.mock import patch

from ansible.module_utils import basic
from lab.places import PROJECT

from . import builtin, faults, seams
from .errors import Exit, Unsimulated


@contextlib.contextmanager
def noting_gaps(host):
    """A playbook would make a failed task of a gap in the simulation, which a test may be expecting."""
    try:
        yield
    except Unsimulated:
        host.store.setdefault(("gaps",), []).append(traceback.format_exc())
        raise


def require_no_gap(store):
    with store.transaction():
        gaps = store.get("gaps")
        store.put(("gaps",), [])
    if gaps:
        raise Unsimulated(gaps[0])


def begin(host, module, options, check_mode=False):
    faults.before_execution(host, module, *(options["modules"] if module == "__converge" else ()))
    host.log("execution", module, check_mode=check_mode, options=options)


@contextlib.contextmanager
def given_to_the_module(arguments):
    with (
        patch.object(basic, "_ANSIBLE_ARGS", json.dumps({"ANSIBLE_MODULE_ARGS": arguments}).encode()),
        patch.object(basic, "_ANSIBLE_PROFILE", "legacy", create=True),  # From ansible-core 2.19.
    ):
        # The first reading imports parts of the controller, which open files outside the fake root.
        basic._load_params()
        yield


def run_main(host, module, arguments):
    main = importlib.import_module(f"plugins.modules.{module}").main
    arguments = {**arguments, "_ansible_tmpdir": f"{host.root}/tmp"}
    printed = io.StringIO()
    with given_to_the_module(arguments), contextlib.redirect_stdout(printed), seams.inside(host):
        try:
            main()
        except SystemExit:
            return printed.getvalue()
        except Unsimulated:
            raise
        except Exception as error:
            raise Exit(1, traceback.format_exc()) from error
    raise Exit(1, "The module gave no result.")


def run_module(host, module, arguments):
    """Give what it prints. `arguments` holds Ansible's own, such as _ansible_check_mode, beside the options."""
    options = {name: value for name, value in arguments.items() if not name.startswith("_ansible_")}
    check_mode = arguments.get("_ansible_check_mode", False)
    if module in builtin.HELPERS:
        faults.require_connection(host)
        return json.dumps(builtin.HELPERS[module](host, options))
    begin(host, module, options, check_mode)
    if (PROJECT / f"plugins/modules/{module}.py").exists():
        return run_main(host, module, arguments)
    if module not in builtin.MODULES:
        raise Unsimulated(f"the module {module}")
    return json.dumps(builtin.MODULES[module](host, options, check_mode))


def result_of(host, module, options, check_mode):
    module = module.rpartition(".")[2]
    arguments = json.loads(json.dumps({**options, "_ansible_check_mode": check_mode, "_ansible_module_name": module}))
    with host.awake():
        try:
            return json.loads(run_module(host, module, arguments))
        except Exit as crash:
            return {"failed": True, "msg": "MODULE FAILURE", "rc": 1, "module_stdout": "", "module_stderr": crash.err}


def finish_detached(host):
    while host.detached:
        with host.awake(), noting_gaps(host), seams.inside(host):
            host.detached.pop()()

"""The failure is what ansible-core 2.19 gives for a real Python 3.6."""

import pytest

from plugins.plugin_utils._ansible import old_python

TOO_OLD = {
    "failed": True,
    "msg": "Module result deserialization failed: No start of json char found",
    "module_stderr": '  File "<stdin>", line 3\nSyntaxError: future feature annotations is not defined\n',
}
INSTALLED = "Welcome to node1\r\n/usr/bin/python3.12\r\n/usr/bin/python3.9\r\n"


def test_only_that_failure_is_put_down_to_python():
    assert old_python.is_the_cause(TOO_OLD)
    assert not old_python.is_the_cause({"failed": True, "msg": "Missing sudo password"})


def test_the_refusal_of_a_later_ansible_core_is_that_failure_too():
    refusal = "Ansible requires Python 3.9 or newer on the target. Current version: 3.8.18"
    assert old_python.is_the_cause({"failed": True, "msg": refusal})


@pytest.mark.parametrize(("least", "last_tried"), [((3, 7), "python3.8;"), ((3, 9), "python3.9;")])
def test_no_python_is_sought_that_ansible_core_or_the_modules_refuse(monkeypatch, least, last_tried):
    monkeypatch.setattr(old_python.basic, "_PY_MIN", least, raising=False)
    assert last_tried in old_python.search_script()


def test_the_newest_one_is_used_and_kept_for_later_tasks():
    result = old_python.with_a_newer_one(lambda _script: INSTALLED, lambda python: {"msg": python})
    assert result == {"msg": "/usr/bin/python3.12", "ansible_facts": {"discovered_interpreter_python": result["msg"]}}


def test_with_none_the_package_is_named():
    assert "dnf install python3.11" in old_python.with_a_newer_one(lambda _script: "", None)["msg"]


def test_an_inventory_that_names_the_old_one_is_told_the_new_one():
    result = old_python.with_a_newer_one(lambda _script: INSTALLED, lambda _python: TOO_OLD)
    assert "ansible_python_interpreter to /usr/bin/python3.12" in result["msg"]


def as_mitogen_fails(*_arguments):
    raise RuntimeError("builtins.SyntaxError: future feature annotations is not defined (__init__.py, line 18)")


def test_mitogens_exception_is_that_failure_and_no_other_is_caught():
    assert old_python.is_the_cause(old_python.as_result(as_mitogen_fails))
    with pytest.raises(ZeroDivisionError):
        old_python.as_result(lambda: 1 / 0)


def test_where_mitogen_cannot_even_search_the_variable_is_named():
    result = old_python.with_a_newer_one(as_mitogen_fails, None)
    assert result["failed"]
    assert "name that one in ansible_python_interpreter" in result["msg"]

"""An AnsibleModule for options that may hold a URL with a password or a token."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .secrets import without_logins, without_secrets


def without_secret_values(value: object) -> object:
    if isinstance(value, dict):
        return {key: without_secret_values(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_secret_values(item) for item in value]
    return without_secrets(value) if isinstance(value, str) else value


class DiscreetModule(AnsibleModule):
    """Ansible repeats the options in the host's journal and in verbose output. no_log would hide plain paths too."""

    def log(self, msg: str, log_args: dict[str, str] | None = None) -> None:
        shown = {name: without_secrets(value) for name, value in (log_args or {}).items()}
        if shown:
            msg = "Invoked with " + " ".join(f"{name}={value}" for name, value in shown.items())
        super().log(msg, shown)

    def invocation(self) -> dict[str, object]:
        return {"module_args": without_secret_values(self.params)}

    def exit_json(self, **result: Any) -> None:
        super().exit_json(**result, invocation=self.invocation())

    def fail_json(self, msg: str, **result: Any) -> None:
        super().fail_json(without_logins(msg), **result, invocation=self.invocation())

"""An AnsibleModule that hides a key which was put among an instance's `options`, where no_log does not cover it."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from ..._fabric.opensm_settings import secret_meant


class OpensmModule(AnsibleModule):
    def misplaced_keys(self) -> set[str]:
        found = set()
        for instance in self.params["instances"] or []:
            for name, value in (instance["options"] or {}).items():
                if secret_meant(str(name)):
                    found.add(str(value))
        return found

    def log(self, msg: str, log_args: dict[str, str] | None = None) -> None:
        """Ansible writes the options to the journal before the module can refuse them."""
        if keys := self.misplaced_keys():
            self.no_log_values.update(keys)
            msg, log_args = "Invoked with a key among its options, which are therefore not shown", None
        super().log(msg, log_args)

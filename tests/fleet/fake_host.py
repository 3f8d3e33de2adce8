"""The host of the unit tests, and the base of the simulated cluster's hosts."""

from stand_ins import sysfs

from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.host import Host


class FakeHost(Host):
    """A folder for files, and scripted answers for commands. Nothing is ever run."""

    def __init__(self, root):
        super().__init__(str(root), self.answer)
        self.answers, self.commands = {}, []

    def answer(self, argv, timeout, stdin, env):
        self.commands.append(" ".join(argv))
        for start, reply in self.answers.items():
            if self.commands[-1].startswith(start):
                return reply(argv) if callable(reply) else Result(argv, 0, reply)
        return self.default_answer(argv)

    def default_answer(self, argv):
        return Result(argv, 0, "[]") if argv[:2] == ["ip", "-json"] else Result(argv, 127, "", "not installed")

    def put(self, files):
        sysfs.write(self.root, files)

    def install(self, program, reply=""):
        self.write(f"/usr/bin/{program}", "", 0o755)
        self.answers[program] = reply

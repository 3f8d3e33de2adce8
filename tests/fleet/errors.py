"""How a stand-in says no."""


class Unsimulated(Exception):
    """The simulation lacks this. It fails the test, whatever the playbook makes of it."""


class Exit(Exception):
    """A program ends with an error, as the real one would."""

    def __init__(self, code, err="", out=""):
        super().__init__(err)
        self.code, self.err, self.out = code, err, out

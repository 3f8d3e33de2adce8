"""The lab's one exception."""


class LabError(Exception):
    """A problem that is shown as a message, without a traceback."""

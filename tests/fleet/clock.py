"""Time that passes at once when somebody sleeps."""

import datetime
import sys
import time

real_monotonic = time.monotonic


class Clock:
    def __init__(self):
        self.slept = 0.0

    def sleep(self, seconds):
        self.slept += seconds

    def monotonic(self):
        return self.slept

    def time(self):
        return time.time() + self.slept


def hurry_this_process():
    """For an Ansible worker, which ends with its task. Actions wait too: for a reboot, a port, or a retry."""
    if time.monotonic is not real_monotonic:
        return
    clock = Clock()

    class Hurried(datetime.datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.datetime.now(tz) + datetime.timedelta(seconds=clock.slept)

    time.sleep = clock.sleep
    time.monotonic = lambda: real_monotonic() + clock.slept
    for name, module in list(sys.modules.items()):
        if name.endswith(".plugins.action.reboot"):  # It goes by the calendar.
            module.datetime = Hurried

"""What a module does when its connection drops."""

import signal

import pytest

from plugins.module_utils._core.changes import Change
from plugins.module_utils._core.converge import Transaction
from plugins.module_utils._core.entry import outlasting_the_connection


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_it_ends_before_its_first_step_and_goes_on_after_it(number):
    usual, transaction = signal.getsignal(number), Transaction()
    with outlasting_the_connection(transaction):
        with pytest.raises(SystemExit):
            signal.raise_signal(number)
        transaction.started.append(Change("a step", lambda: None))
        signal.raise_signal(number)
    assert signal.getsignal(number) == usual

"""Reading a command line strictly: an option that a stand-in does not know fails the test."""

import getopt

from ..errors import Unsimulated


def read(arguments, short="", long=()):
    """Give the options by their spelling, and the other words."""
    try:
        options, words = getopt.gnu_getopt(arguments, short, long)
    except getopt.GetoptError as error:
        raise Unsimulated(str(error)) from error
    return dict(options), words


def keywords(words, *known):
    """Read pairs such as `dev ib0 metric 100`."""
    found = dict(zip(words[::2], words[1::2], strict=True))
    if set(found) - set(known):
        raise Unsimulated(f"the words {words}")
    return found

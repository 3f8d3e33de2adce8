"""The plays that the READMEs offer for copying."""

import re

from lab.places import PROJECT

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("roles/*/README.md"))]


def plays_of(page):
    """Each one's text, by the heading above it."""
    plays, heading = {}, None
    for title, block in re.findall(r"^#+ ([^\n]+)|^```\w*\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        heading = title or heading
        if block.startswith("- hosts:"):
            assert heading not in plays, f"{page} has two plays under {heading}"
            plays[heading] = block
    return plays


PLAYS = {heading: play for page in PAGES for heading, play in plays_of(page).items()}
FIRST_PLAY = PLAYS["fabricops.rdma"]

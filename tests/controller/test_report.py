import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from fleet.reports import report_for

from plugins.plugin_utils._report import junit, page, terminal

HOSTILE = '</text><script>document.title="owned"</script><img src=x>\x1b[2J\x00'
# The page forbids scripts, so one in a page around it measures it.
MEASURE = """<iframe src="report.html" width="1200" height="800" onload="
    const page = this.contentDocument, count = (selector) => page.querySelectorAll(selector).length;
    document.body.textContent = JSON.stringify([page.title.includes('owned'), count('script, img'),
        count('.cable.bad'), count('.heat td.failed') > 0, page.documentElement.scrollWidth <= 1200,
        page.documentElement.scrollHeight < 4000, page.querySelector('h2').textContent])"></iframe>"""


@pytest.mark.parametrize("size", [3, 4000])
def test_the_page_in_a_browser(tmp_path, size):
    browser = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("there is no Chromium on PATH")
    (tmp_path / "report.html").write_text(page.render(report_for(size, HOSTILE)))
    (tmp_path / "frame.html").write_text(MEASURE)
    flags = ["headless", "disable-gpu", "disable-background-networking", "disable-component-update", "disable-sync"]
    flags += ["no-first-run", "allow-file-access-from-files", f"user-data-dir={tmp_path}/profile", "dump-dom"]
    flags += ["no-sandbox"] * (os.geteuid() == 0)
    argv = [browser, *(f"--{flag}" for flag in flags), f"file://{tmp_path}/frame.html"]
    document = subprocess.run(argv, capture_output=True, text=True, check=True).stdout
    assert '[false,0,1,true,true,true,"Findings"]' in document


def test_junit_fails_once_for_each_error_and_survives_any_text():
    failures = ElementTree.fromstring(junit.render(report_for(3, HOSTILE))).findall(".//failure")
    assert [failure.get("type") for failure in failures] == ["link_degraded", "ping_failed"]


def test_the_summary_is_short_at_any_size_and_cannot_steer_a_terminal():
    summary = terminal.summary(report_for(4000, HOSTILE), "report.html")
    assert len(summary.splitlines()) < 60
    assert not re.search("[\x00\x1b]", summary)
    assert "verify FAILED: 4,000 hosts, 2 errors" in summary

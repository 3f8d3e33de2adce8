import pytest

from plugins.module_utils._core.commands import Result
from plugins.module_utils._probes.traffic import perftest, tools


def test_real_perftest_output(samples):
    def rows(name):
        return perftest.parse_rows((samples / f"tool_output/perftest/{name}.txt").read_text())

    assert rows("write_bw_8M")[0] == {"bytes": 8388608, "bandwidth_gbps": pytest.approx(201.80, abs=0.01)}
    assert rows("write_lat_cpu_freq_warnings") == [{"bytes": 2, "latency_us": 0.98}]
    assert {row["bytes"] for row in rows("write_bw_all_sizes")} == {2**power for power in range(1, 24)}
    assert all(row["bandwidth_gbps"] > 0 for row in rows("write_bw_mlx4_session") or [{}])


@pytest.mark.parametrize(
    ("test", "output"),
    [
        ("ibping", "3 packets transmitted, 0 received, 100% packet loss"),
        ("write_bw", "{results: {}}"),
        ("write_bw", " #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec]\n 65536 0 0.00 0.00\n"),
        ("rc_pingpong", ""),
    ],
)
def test_an_exit_code_of_zero_without_a_result_is_a_failure(test, output):
    assert tools.judge(test, Result([], 0, output))["status"] == "failed"


def test_a_clock_that_perftest_could_not_calibrate_gives_no_measurement():
    table = " #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec]\n 65536 710 0.000000 0.000000\n"
    verdict = tools.judge("write_bw", Result([], 0, table, "Correlation coefficient r^2: 0.806696 < 0.9"))
    assert verdict["status"] == "passed" and "bandwidth_gbps" not in verdict

import io
import re
import shlex
import sys
from collections import Counter

import pytest
from hypothesis import HealthCheck, settings

from oddsmith.cli.command import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def call(capsys, monkeypatch):
    """Runs the command, and returns its status, its output with single spaces, and its errors."""

    def run(line, typed=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
        try:
            status = main(shlex.split(line))
        except SystemExit as stop:
            status = stop.code
        out, error = capsys.readouterr()
        return status, re.sub(" +", " ", out), error

    return run


def pytest_terminal_summary(terminalreporter):
    """Says how many generated programs were compared in each way."""
    ways = Counter()
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        for name, counts in report.user_properties:
            ways.update(counts if name == "generated programs" else {})
    for way, count in ways.most_common():
        terminalreporter.write_line(f"generated programs {way}: {count:,}")

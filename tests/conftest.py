from collections import Counter

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_terminal_summary(terminalreporter):
    """Says how many generated programs were compared in each way."""
    ways = Counter()
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        for name, counts in report.user_properties:
            ways.update(counts if name == "generated programs" else {})
    for way, count in ways.most_common():
        terminalreporter.write_line(f"generated programs {way}: {count:,}")

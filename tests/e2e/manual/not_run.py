"""The manual's commands that no walk runs as they are written, and what checks each instead."""

from typing import NamedTuple


class RunBy(NamedTuple):
    """A file of the source, and a text in it: the name of a test, or the line of a script."""

    file: str
    text: str


class Smaller(NamedTuple):
    """A benchmark of minutes, which test_benchmarks.py runs with these arguments added."""

    arguments: str


DEPLOY = "tests/e2e/test_deploy.py"
IN_A_ROOT = "tests/roots/inside"
TOO_LONG = "It takes minutes, on a site that cannot be made smaller."

NOT_RUN = {
    "deploy/quickstart": RunBy(DEPLOY, "test_quickstart_prints_what_the_readme_shows"),
    "deploy/try-group": RunBy(DEPLOY, "test_the_trial_group_starts"),
    "deploy/install-packages": RunBy("deploy/quickstart", "deploy/install-packages"),
    "cmake -S . -B build && cmake --build build": RunBy("deploy/quickstart", "cmake -S . -B"),
    "sudo cmake --install build && sudo ldconfig": RunBy(DEPLOY, "install(tmp_path)"),
    "sudo systemd-sysusers": "It adds a user to the host.",
    "sudo systemctl enable --now fairshared": RunBy(DEPLOY, "test_the_unit_runs_the_installed"),
    # These change the host, so tests/long runs them in a fresh root.
    "sudo apt-get build-dep .": RunBy(f"{IN_A_ROOT}/build-packages", "apt-get build-dep"),
    "dpkg-buildpackage --no-sign": RunBy(f"{IN_A_ROOT}/build-packages", "dpkg-buildpackage"),
    "sudo apt-get install ../fairshared_*.deb ../fairshared-client_*.deb": (
        RunBy(f"{IN_A_ROOT}/remove-packages", "fairshared_*.deb /srv/out/fairshared-client_*.deb")
    ),
    "sudo systemctl enable --now fairshared-jeopardy.timer": (
        RunBy(f"{IN_A_ROOT}/run-services", "systemctl enable --now fairshared-jeopardy.timer")
    ),
    # The tests themselves.
    "tests/run": RunBy(".ci/run", "tests/run"),
    "tests/run --lint --sanitize": RunBy(".ci/run", "tests/run --lint --sanitize"),
    "cmake --build build-test": RunBy("tests/run", "cmake --build"),
    "FAIRSHARED_BUILD=build-test /usr/bin/python3 -m pytest -q tests/e2e/client/test_limits.py": (
        RunBy("tests/run", "/usr/bin/python3 -m pytest -q")
    ),
    "cmake --build build-test --target update-commands-md": (
        RunBy("tests/e2e/test_reference.py", "update-commands-md")
    ),
    "FAIRSHARED_BUILD=build-test tests/e2e/manual/references.py": (
        RunBy("tests/e2e/manual/test_references.py", "test_a_reference_is_as_the_code_gives_it")
    ),
    "tests/long": "It takes two hours. CI runs the short forms.",
    "tests/long kills power": "It takes five minutes. CI runs the short forms.",
    "FAIRSHARED_SEED=7 tests/long simulation": "It makes a build. CI runs the short form.",
    # Benchmarks.
    "cmake -S . -B build -DFAIRSHARED_TESTS=ON && cmake --build build": (
        RunBy("tests/run", "-DFAIRSHARED_TESTS=ON")
    ),
    "build/bin/benchmark --replay RICC-2010-2.swf.gz": Smaller("--sizes 200 --parts replay"),
    "build/bin/benchmark --parts forecasts": RunBy("tests/e2e/test_benchmark.py", "llv,forecasts"),
    "build/bin/benchmark --parts nodes --sizes 1000000": RunBy(
        "tests/e2e/test_benchmark.py", "test_three_planners_agree_on_nodes"
    ),
    "build/bin/benchmark --parts slurm-nodes --sizes 30000": RunBy(
        "tests/e2e/slurm/test_comparison.py", "slurm-nodes"
    ),
    "tests/benchmark/deadlines.py build/bin/fsctl": Smaller("30"),
    "tests/benchmark/import_history.py": Smaller("200"),
    "tests/benchmark/database.py": Smaller("5000"),
    "tests/benchmark/takeover.py": "It waits for leases to lapse, for a minute at the least.",
    "tests/benchmark/greedy.py 6": TOO_LONG,
    "tests/benchmark/status_page.py": TOO_LONG,
    "/usr/bin/python3 tests/benchmark/steering.py": "It takes minutes, on a Slurm of its own.",
}

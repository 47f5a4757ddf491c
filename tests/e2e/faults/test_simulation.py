"""Years of random commands, restarts, retries and clock jumps: see tools/simulation.py.

FAIRSHARED_SEED=N replays the seed N, step for step.
"""

import pytest

from faults.tools.form import seeds, sized
from faults.tools.readings import read_tables
from faults.tools.simulation import Simulation
from support.allocation_year import balances
from support.random_commands import NEVER_MADE, PARTITIONS, PROJECTS, USERS

STEPS = sized(500, 2000)
LEDGER_TABLES = ["settlements", "manual_charges", "posted_usage", "ledger", "closing_projects"]


@pytest.fixture
def new_simulation(new_daemon, connect, tally):
    made = []

    def create(seed):
        steady, troubled = new_daemon(), new_daemon()
        config = steady.directory / "site.conf"
        config.write_text("tree.auto_create = true\n")
        sites = [connect(daemon.start("--config", config)) for daemon in (steady, troubled)]
        made.append(Simulation(*sites, config, seed))
        return made[-1]

    yield create
    for simulation in made:
        simulation.database.close()
        steps, digest = simulation.counts["steps"], simulation.digest.hexdigest()
        print(f"Step {steps} was the last, with the digest {digest}: {simulation.latest}")
        tally.update({"simulated years": simulation.years()} | simulation.counts)


def add_site(simulation):
    simulation.run_command("AddDomain", {"name": "d1"})
    for name, cluster, domain in zip(PARTITIONS, ("c0", "c0", "c1"), ("default", "d1", "default")):
        place = {"cluster": cluster, "domain": domain, "edit": {"capacity": {"cores": 16}}}
        simulation.run_command("AddPartition", {"name": name} | place)
    rows = [{"project": name, "users": USERS} for name in PROJECTS]
    for row in rows[::2]:
        row["amount"] = 10**8
    simulation.run_command("ImportAwards", {"rows": rows})


def enough_steps(untouched, least):
    """So many steps, and more while `untouched` names something that the test should reach."""
    for step in range(10 * least):
        if step >= least and not untouched():
            return
        yield
    pytest.fail(f"the commands never got to {untouched()}")


@pytest.mark.parametrize("seed", seeds(1, 12))
def test_every_write_method(api, new_simulation, seed):
    simulation = new_simulation(seed)
    if seed % 2 == 0:
        add_site(simulation)
    simulation.next_command = simulation.seek_new_methods
    for _ in enough_steps(lambda: set(api.writes) - NEVER_MADE - simulation.accepted, STEPS):
        simulation.step()
    simulation.finish()


@pytest.mark.parametrize("seed", seeds(1, 6))
def test_allocation_years(new_simulation, seed):
    simulation = new_simulation(seed)
    add_site(simulation)
    simulation.next_command = simulation.commands.next_in_allocation_year

    def empty_tables():
        tables = read_tables(simulation.steady.daemon)
        return [name for name in LEDGER_TABLES if not tables[name]]

    for _ in enough_steps(empty_tables, STEPS // 2):
        simulation.step()
        for project, balance in balances(simulation.troubled, domain="default").items():
            report = simulation.troubled.GetReport(domain="default", project=project)
            assert balance.usage == report.usage
    simulation.finish()


def test_a_seed_replays_exactly(new_simulation):
    def digest_of(seed):
        simulation = new_simulation(seed)
        add_site(simulation)
        for _ in range(STEPS // 10):
            simulation.step()
        simulation.finish()
        return simulation.digest.digest()

    assert digest_of(1) == digest_of(1) != digest_of(2)

"""The short form of tests/benchmark/crowd.py."""

from support.crowd import CLIENTS, Crowd
from support.network import Callers


def test_a_thousand_clients_each_get_their_own_answers(new_daemon, connect, authority):
    site = connect(new_daemon().start(*authority.daemon_options("tls://127.0.0.1:0")))
    callers = Callers(site, authority)
    crowd = Crowd(site, callers)
    sample = crowd.run(jobs=6000, batches_per_round=3)
    callers.close()
    crowd.assert_all_billed()
    assert crowd.answers == 2 * CLIENTS
    assert sample.log_mib < 64

"""Imports of what a real sacct prints, with the factors from a real sacctmgr."""

import json
import time

from slurm.cluster import USER, eventually

COLUMNS = "JobID,User,Account,Partition,QOS,Start,End,ElapsedRaw,AllocTRES,State,Cluster"


def test_each_form_is_billed_with_the_factor_of_its_time(slurm, accounts, new_daemon):
    """The QOS is changed and deleted before the import."""
    account = accounts[0]
    slurm.run("sacctmgr -i add qos passing usagefactor=3")
    slurm.run(f"sacctmgr -i modify user {USER} account={account} set qos+=passing")
    eventually(lambda: "QOS=passing" in slurm.run("scontrol show assoc_mgr flags=qos"))
    job = slurm.submit(f"-A {account} -n2 -t5 -q passing -J a|b", "sleep 1 | cat\ntrue")
    eventually(lambda: bool(slurm.usage(account)))
    slurm.run("sacctmgr -i modify qos passing set usagefactor=7")
    slurm.run("sacctmgr -i delete qos passing")

    since = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(time.time() - 3600))
    output = json.loads(slurm.run(f"sacct --json -S {since}"))
    output["jobs"] = [each for each in output["jobs"] if each["job_id"] == int(job)]
    forms = [slurm.run(f"sacct -P -j {job} -o {columns}") for columns in (COLUMNS, "ALL")]
    daemon = new_daemon().start(clock=None)
    for text in [*forms, json.dumps(output)]:
        trial = daemon.fsctl("--json import history - --dry-run", input=text, env=slurm.environment)
        assert int(json.loads(trial.stdout)["usage"]) == 3 * slurm.usage(account)

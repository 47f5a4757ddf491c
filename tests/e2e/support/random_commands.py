"""Random requests for every write method, over few names so that they often meet."""

import time

from support.allocation_year import DAY
from support.daemon import START
from support.rpc_site import event, setting, submit

PROJECTS = ["p0", "p1", "p2", "p3", "p4", "p5"]
USERS = ["u0", "u1", "u2"]
NEVER_MADE = {"CreateGroup", "HandOver", "ConfirmClock"}  # they need a group, or a real clock
PARTITIONS = ["q0", "q1", "q2"]
PARTITIONS_OF_NODES = ["q1", "q2", "q2"]  # at times
NODE_LISTS = ["n0", "n1", "n2", "n[0-1]", "n[2-3]"]
CLUSTERS = ["c0", "c0", "c0", "c1"]
DOMAINS = ["default", "default", "default", "d1", "d1", "d2"]
CLASSES = ["default", "default", "k1", "k2"]
FRACTIONS = ["0", "1", "5/2", "1/3", "7/11", "0.000000001"]
PARTITION_SETTINGS = {
    "order.policy": ["fifo", "recovery", "relative", "absolute", "llv"],
    "order.within_user": ["priority", "llv"],
    "order.max_wait": ["off", "60", "900"],
    "backfill.enabled": ["true", "false"],
    "backfill.reservations": ["0", "2", "all"],
    "backfill.order": ["policy", "shortest", "smallest"],
    "durations.learn": ["true"],
    "llv.default_value": ["3*soft-deadline:1m,9h"],
    "llv.horizon": ["max"],
}
DOMAIN_SETTINGS = {
    "usage.half_life": ["0", "90", "3d"],
    "recovery.maximum": ["5000", "70000"],
    "recovery.user_rate": ["off", "3/7"],
    "allocation.when_exhausted": ["block", "ignore"],
    "allocation.yearly_reset": ["false"],
    "jeopardy.small_project": ["100"],
    "jeopardy.grace_months": ["0", "1"],
    "jeopardy.reserve": ["7", "5000"],
    "jeopardy.reserve_months": ["10"],
    "jeopardy.reward_basis": ["year"],
    "jeopardy.annualize": ["months-elapsed"],
}
CALENDAR_SETTINGS = {
    "allocation.year_start": ["1", "10"],
    "allocation.time_zone": ["America/Chicago", "Asia/Tokyo"],
}
AMOUNTS = [1, 5000, 400_000, 10**7, 10**9]
VALUES = ["none", "0:80,400:80,400:-20", "0.1*soft-deadline:0,30d + 7*late-penalty:1h"]
DURATIONS = ["none", "fixed:30", "histogram:20=1,900=0.3", "normal:200,90", "exponential:1h"]
ENTRY_KINDS = ["AWARD", "AWARD", "SUPPLEMENT", "WITHDRAWAL", "TRANSFER_OUT"]
EVENT_KINDS = ["start"] * 4 + ["finish", "requeue", "change"] * 2
EVENT_KINDS += ["cancel", "hold", "release", "suspend", "suspend", "resume"]


class Commands:
    """`observe` tells it what came of each command, so that later ones can name what exists."""

    def __init__(self, random):
        self.random = random
        self.pick = random.choice
        self.clock = START
        self.now = START
        self.sync_ids = {}
        self.submit_times = {}
        self.last_entry_id = 1
        self.last_booking_id = 1
        self.uses_nodes = False  # and named resources, which the site of an allocation year lacks

    def next_command(self):
        self.uses_nodes = True
        roll = self.random.random()
        if roll < 0.35:
            return "ReportEvents", self._batch()
        if roll < 0.5:
            back = {"time": self.now - self.random.randint(1, 500)}
            forward = {"advance": self.pick([1, 7, 50, 400, 30_000, 30_000, 25 * DAY])}
            return "SetClock", back if self._chance(0.15) else forward
        if roll < 0.6:
            return self.pick(list(self._ledger_commands().items()))
        if roll < 0.66:
            return self.pick(list(self._enforcing_commands().items()))
        if roll < 0.69:
            return self.pick(list(self._access_commands().items()))
        if roll < 0.76:
            return self.pick(list(self._node_commands().items()))
        return self.pick(list((self._tree_commands() | self._site_commands()).items()))

    def next_in_allocation_year(self):
        """For a site whose projects and partitions are there, and stay."""
        roll = self.random.random()
        if roll < 0.3:
            return "ReportEvents", self._batch()
        if roll < 0.45:
            return "SetClock", {"advance": self.pick([7, 400, 30_000, 3 * DAY, 25 * DAY])}
        if roll < 0.55:
            return "AddEntry", self._entry()
        if roll < 0.7:
            others = self._tree_commands() | self._site_commands()
            method = self.pick(["AddUsage", "MoveProject", "BeginSync", "EndSync"])
            return method, others[method]
        return self.pick(list(self._ledger_commands().items()))

    def observe(self, method, fields, reply):
        if method == "SetClock":
            self.clock, self.now = reply.clock, reply.time
        elif method == "BeginSync":
            self.sync_ids[fields["cluster"]] = reply.sync_id
        elif method in ("AddEntry", "ReverseEntry"):
            self.last_entry_id = reply.entries[-1].id
        elif method == "AddBooking":
            self.last_booking_id = reply.id
        elif method == "ReportEvents":
            for sent, result in zip(fields["events"], reply.results):
                self.submit_times.setdefault(sent["id"], []).append(result.submit_time)

    def config_text(self):
        chosen = self._settings(PARTITION_SETTINGS | DOMAIN_SETTINGS)
        chosen.append(setting("tree.auto_create", self._chance(0.5)))
        return "".join(f"{item['key']} = {item['value']}\n" for item in chosen if item["value"])

    def _chance(self, probability):
        return self.random.random() < probability

    def _some(self, probability=0.4, **fields):
        return {name: value for name, value in fields.items() if self._chance(probability)}

    def _settings(self, table):
        keys = [key for key in table if self._chance(0.3)]
        return [setting(key, self.pick(["", *table[key]])) for key in keys]

    def _date(self, *days_ahead):
        return str(self.now + DAY * self.pick(days_ahead))

    def _month(self, *days_ahead):
        return time.strftime("%Y-%m", time.gmtime(self.now + DAY * self.pick(days_ahead)))

    def _entry(self):
        kind = self.pick(ENTRY_KINDS)
        fields = {"kind": f"ENTRY_KIND_{kind}", "project": self.pick(PROJECTS)}
        if kind == "TRANSFER_OUT":
            fields["to_project"] = self.pick(PROJECTS)
        fields |= self._some(date=self._date(-300, -40, 1, 40, 300), reason="why")
        return fields | {"amount": self.pick(AMOUNTS)}

    def _award_row(self):
        return {"project": self.pick(PROJECTS)} | self._some(
            0.3,
            parent=self.pick(PROJECTS),
            amount=self.pick(AMOUNTS),
            date=self._date(-40, 40),
            users=self.random.sample(USERS, 2),
            shares=3,
            recovery_rate=self.pick(FRACTIONS),
        )

    def _tree_row(self):
        details = self._some(parent=self.pick(["", *PROJECTS]), user=self.pick(USERS), shares=3)
        return {"project": self.pick(PROJECTS)} | details

    def _past_run(self):
        start = self.now - self.pick([500, 5 * DAY, 60 * DAY])
        times = {"submit_time": start - self.pick([0, 9]), "start_time": start}
        times |= {"end_time": start + 400, "run_time": self.pick([30, 400]), "time_limit": 300}
        place = {"project": self.pick(PROJECTS), "user": self.pick(USERS)}
        place |= {"partition": self.pick(PARTITIONS), "size": {"cores": 3}}
        outcome = self.pick(["OUTCOME_FINISHED", "OUTCOME_REQUEUED"])
        return {"id": self._job_id(), "outcome": outcome} | times | place

    def _history(self):
        runs = [self._past_run() for _ in range(self.random.randint(0, 3))]
        return {"runs": runs, "cluster": self.pick(CLUSTERS), "is_last": self._chance(0.6)}

    def _refund(self):
        if self._chance(0.6):
            job = {"id": self._job_id(), "cluster": self.pick(CLUSTERS)}
            return job | self._some(amount=self.pick(AMOUNTS))
        since = self.now - self.pick([500, 5 * DAY, 60 * DAY])
        window = {"since": since, "until": since + self.pick([400, 10 * DAY])}
        return window | self._some(whole_runs=True, partition=self.pick(PARTITIONS))

    def _ledger_commands(self):
        domain, project = {"domain": self.pick(DOMAINS)}, {"project": self.pick(PROJECTS)}
        dry_run = {"dry_run": self._chance(0.2)}
        rows = [self._award_row() for _ in range(self.random.randint(1, 3))]
        closing = self._some(0.3, month=self._month(-70, -30), **domain)
        waiver = self._some(0.2, month=self._month(0, 30), undo=True)
        return {
            "AddEntry": domain | self._entry(),
            "ReverseEntry": {"id": self.last_entry_id + self.random.randint(-3, 6)},
            "ReverseUsage": {"id": self.random.randint(0, 8)},
            "ImportAwards": domain | dry_run | {"rows": rows},
            "ImportTree": domain | dry_run | {"rows": [self._tree_row() for _ in rows]},
            "ImportHistory": dry_run | self._history(),
            "UndoImport": {"id": self.random.randint(0, 4)},
            "RefundUsage": dry_run | self._refund(),
            "ResetValues": domain | self._some(**project),
            "RunJeopardy": dry_run | closing | {"force": self._chance(0.7)},
            "ArchiveJobs": {"before": self.now - self.pick([9, 40]) * DAY, "jobs": [{"serial": 1}]},
            "WaivePenalty": domain | project | waiver,
        }

    def _account(self, *more_edits):
        edits = [{}, {"shares": self.pick([0, 1, 3, 10**12 - 11])}, {"clear_shares": True}]
        return {"domain": self.pick(DOMAINS)} | self.pick([*edits, *more_edits])

    def _tree_commands(self):
        project, other, user = self.pick(PROJECTS), self.pick(PROJECTS), self.pick(USERS)
        rates = {"recovery_rate": self.pick(FRACTIONS)}, {"clear_recovery_rate": True}
        member = {"name": user, "project": project}
        charge = {"amount": self.random.randint(1, 90_000), "domain": self.pick(DOMAINS)}
        charge |= self._some(date=self._date(-400, -40))
        return {
            "AddProject": {"name": project, "account": self._account(*rates)}
            | self._some(parent=other, allocation=self.pick(AMOUNTS)),
            "ChangeProject": {"name": project, "account": self._account(*rates)},
            "MoveProject": {"name": project} | self._some(0.7, parent=other),
            "RemoveProject": {"name": project, "recursive": self._chance(0.7)},
            "AddUser": member | {"account": self._account()},
            "ChangeUser": member | {"account": self._account()},
            "MoveUser": member | {"to_project": other},
            "RemoveUser": member,
            "AddUsage": {"project": project, "user": user} | charge,
        }

    def _named(self, *names):
        return [{"name": name, "amount": self.pick([0, 1, 2])} for name in names if self._chance(0.5)]

    def _partition_edit(self, name, is_new):
        if self.uses_nodes and self._chance(0.3 * PARTITIONS_OF_NODES.count(name)):
            edit = self._some(tier=1, settings=self._settings(PARTITION_SETTINGS))
            return edit if is_new else edit | {"capacity": {"cores": 0}}
        capacity = {"cores": self.pick([4, 16, 16, 10**12])}
        capacity |= self._some(gpus=4, memory_mib=8192, nodes=3)
        if self.uses_nodes:
            capacity["named"] = self._named("gpu:t4", "fpga")
        weights = {name: self.pick(FRACTIONS) for name in ("core", "gpu", "memory_gib", "node")}
        return {"capacity": capacity} | self._some(
            available={"cores": self.pick([2, 4])},
            weights=self._some(**weights),
            max_time=self.pick([0, 300, 2000]),
            settings=self._settings(PARTITION_SETTINGS),
        )

    def _class_edit(self):
        return self._some(
            tier=self.random.randint(-1, 2),
            charge_factor=self.pick(FRACTIONS),
            max_time=self.pick([0, 200, 1000]),
            max_value=self.pick([0, 5]),
            access=self._some(projects=self.random.sample(PROJECTS, 2), users=USERS[::-2]),
        )

    def _site_commands(self):
        partition, job_class = {"name": self.pick(PARTITIONS)}, {"name": self.pick(CLASSES)}
        domain, cluster = {"name": self.pick(DOMAINS)}, self.pick(CLUSTERS)
        place = {"cluster": cluster, "domain": self.pick(DOMAINS)}
        added, changed = (self._partition_edit(partition["name"], is_new) for is_new in (True, False))
        return {
            "AddPartition": partition | place | {"edit": added},
            "ChangePartition": partition | {"edit": changed},
            "MovePartition": partition | self._some(0.6, **place),
            "RemovePartition": partition,
            "AddClass": job_class | {"edit": self._class_edit()},
            "ChangeClass": job_class | {"edit": self._class_edit()},
            "RemoveClass": job_class,
            "AddDomain": domain | {"settings": self._settings(DOMAIN_SETTINGS | CALENDAR_SETTINGS)},
            "ChangeDomain": domain | {"settings": self._settings(DOMAIN_SETTINGS)},
            "RemoveDomain": domain,
            "BeginSync": {"cluster": cluster},
            "EndSync": {"cluster": cluster, "sync_id": self.sync_ids.get(cluster, 1)},
        }

    def _node_edit(self):
        capacity = {"cores": self.pick([2, 4, 8]), "named": self._named("gpu:t4", "fpga")}
        return {
            "names": self.pick(NODE_LISTS),
            "capacity": capacity | self._some(memory_mib=2048),
            "partitions": self.random.sample(PARTITIONS_OF_NODES, self.pick([1, 1, 2])),
        } | self._some(0.2, features=["amd"], weight=5, state="NODE_STATE_DOWN", reason="why")

    def _node_commands(self):
        cluster, names = {"cluster": self.pick(CLUSTERS)}, {"names": self.pick(NODE_LISTS)}
        state = {"state": self.pick(["NODE_STATE_UP", "NODE_STATE_DRAINING"])}
        change = {"edit": self._node_edit()} if self._chance(0.3) else cluster | {"edit": names | state}
        return {
            "AddNodes": {"edit": self._node_edit()},
            "ChangeNodes": change,
            "RemoveNodes": cluster | names,
            "SetNodes": {"nodes": [self._node_edit()], "remove_others": self._chance(0.3)},
            "ChangeCluster": {"name": self.pick(CLUSTERS), "resources": self._named("license")},
        }

    def _enforcing_commands(self):
        scope = self._some(
            project=self.pick(PROJECTS), user=self.pick(USERS), job_class=self.pick(CLASSES)
        )
        most = self._some(0.3, running_jobs=1, submitted_jobs=4, cores=5, job_cores=3, job_time=90)
        limits = {"scope": scope | self._some(0.2, each_user=True), "most": most, "clear": ["all"]}
        limits |= {"suspended": self._chance(0.1), "reason": "why"}
        limits |= self._some(0.15, start_date=self._date(0, 1), end_date=self._date(2, 30))
        booking = {"partition": self.pick(PARTITIONS), "end_time": self.now + self.pick([90, DAY])}
        booking |= self._some(project=self.pick(PROJECTS), start_time=self.now + 60, size={"cores": 2})
        booking |= self._some(0.2, nodes=self.pick(NODE_LISTS))
        job = {"id": self._job_id(), "cluster": self.pick(CLUSTERS), "reason": "why"}
        return {
            "SetLimits": limits,
            "AddBooking": booking,
            "RemoveBooking": {"id": self.last_booking_id},
            "ExpediteJob": job | {"undo": self._chance(0.2)},
        }

    def _access_commands(self):
        role = self.pick(
            [
                {"role": "ROLE_READER"},
                {"role": "ROLE_COORDINATOR", "project": self.pick(PROJECTS[:2])},
                {"role": "ROLE_RESOURCE_MANAGER", "cluster": "c0"},
            ]
        )
        grant = {"grant": role | {"name": self.pick(USERS[:2])}}
        token = {"name": self.pick(USERS), "hash": f"{self.random.randrange(20):064}"}
        return {
            "GrantRole": grant,
            "RevokeRole": grant,
            "AddToken": token | self._some(lifetime=90),
            "RevokeToken": {"id": self.random.randint(1, 5)},
        }

    def _batch(self):
        events = [self._event() for _ in range(self.random.randint(0, 8))]
        return {"cluster": self.pick(CLUSTERS), "events": events}

    def _job_edit(self):
        return self._some(
            0.3,
            job_class=self.pick(CLASSES),
            time_limit=self.pick([0, 10, 250, 1500]),
            priority=self.pick([0, 200]),
            not_before=self.pick([0, self.now + 30, self.now + 600]),
            value=self.pick(VALUES),
            duration=self.pick(DURATIONS),
            work_done=self.pick([0, 15, 5000]),
        )

    def _job_id(self):
        return f"j{self.random.randrange(10)}"

    def _event(self):
        job_id = self._job_id()
        header = self._some(
            0.15,
            time=self.now + self.pick([-100_000, -300, -5, 20]),
            run=self.random.randint(1, 4),
            submit_time=self.pick(self.submit_times.get(job_id, [0])[-6:]),
        )
        partition = self.pick(PARTITIONS)
        if self._chance(0.3):
            owner = f"{self.pick(PROJECTS)}/{self.pick(USERS)}"
            size = {"cores": self.pick([1, 3, 8])} | self._some(0.15, gpus=1, memory_mib=900)
            if self.uses_nodes and self._chance(0.15):
                size["named"] = self._named("gpu:t4", "license")
            details = self._job_edit() | {"size": size, "held": self._chance(0.1)}
            return submit(job_id, owner, partition=partition, **details) | header
        kind = self.pick(EVENT_KINDS)
        change = self._job_edit() | self._some(0.2, partition=partition, size={"cores": 2})
        return event(kind, job_id, change if kind == "change" else None, **header)

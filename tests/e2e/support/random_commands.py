"""Random requests for every write method, over few names so that they often meet."""

from support.daemon import START
from support.rpc_site import event, setting, submit

PROJECTS = ["p0", "p1", "p2", "p3", "p4", "p5"]
USERS = ["u0", "u1", "u2"]
PARTITIONS = ["q0", "q1", "q2"]
CLUSTERS = ["c0", "c0", "c0", "c1"]
DOMAINS = ["default", "default", "default", "d1", "d1", "d2"]
CLASSES = ["default", "default", "k1", "k2"]
FRACTIONS = ["0", "1", "5/2", "1/3", "7/11", "0.000000001"]
PARTITION_SETTINGS = {
    "order.policy": ["fifo", "recovery"],
    "order.max_wait": ["off", "60", "900"],
    "backfill.enabled": ["true", "false"],
    "backfill.reservations": ["0", "2", "all"],
    "backfill.order": ["policy", "shortest"],
}
DOMAIN_SETTINGS = {"recovery.maximum": ["5000", "70000"], "recovery.user_rate": ["off", "3/7"]}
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

    def next_command(self):
        roll = self.random.random()
        if roll < 0.35:
            return "ReportEvents", self._batch()
        if roll < 0.5:
            back = {"time": self.now - self.random.randint(1, 500)}
            forward = {"advance": self.pick([1, 7, 50, 400, 30_000])}
            return "SetClock", back if self._chance(0.15) else forward
        return self.pick(list((self._tree_commands() | self._site_commands()).items()))

    def observe(self, method, fields, reply):
        if method == "SetClock":
            self.clock, self.now = reply.clock, reply.time
        elif method == "BeginSync":
            self.sync_ids[fields["cluster"]] = reply.sync_id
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

    def _account(self, *more_edits):
        edits = [{}, {"shares": self.pick([0, 1, 3, 10**12 - 11])}, {"clear_shares": True}]
        return {"domain": self.pick(DOMAINS)} | self.pick([*edits, *more_edits])

    def _tree_commands(self):
        project, other, user = self.pick(PROJECTS), self.pick(PROJECTS), self.pick(USERS)
        rates = {"recovery_rate": self.pick(FRACTIONS)}, {"clear_recovery_rate": True}
        member = {"name": user, "project": project}
        charge = {"amount": self.random.randint(1, 90_000), "domain": self.pick(DOMAINS)}
        return {
            "AddProject": {"name": project, "account": self._account(*rates)}
            | self._some(parent=other),
            "ChangeProject": {"name": project, "account": self._account(*rates)},
            "MoveProject": {"name": project} | self._some(0.7, parent=other),
            "RemoveProject": {"name": project, "recursive": self._chance(0.7)},
            "AddUser": member | {"account": self._account()},
            "ChangeUser": member | {"account": self._account()},
            "MoveUser": member | {"to_project": other},
            "RemoveUser": member,
            "AddUsage": {"project": project, "user": user} | charge,
        }

    def _partition_edit(self):
        capacity = {"cores": self.pick([4, 16, 16, 10**12])}
        capacity |= self._some(gpus=4, memory_mib=8192, nodes=3)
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
            access=self._some(projects=self.random.sample(PROJECTS, 2), users=USERS[::-2]),
        )

    def _site_commands(self):
        partition, job_class = {"name": self.pick(PARTITIONS)}, {"name": self.pick(CLASSES)}
        domain, cluster = {"name": self.pick(DOMAINS)}, self.pick(CLUSTERS)
        place = {"cluster": cluster, "domain": self.pick(DOMAINS)}
        return {
            "AddPartition": partition | place | {"edit": self._partition_edit()},
            "ChangePartition": partition | {"edit": self._partition_edit()},
            "MovePartition": partition | self._some(0.6, **place),
            "RemovePartition": partition,
            "AddClass": job_class | {"edit": self._class_edit()},
            "ChangeClass": job_class | {"edit": self._class_edit()},
            "RemoveClass": job_class,
            "AddDomain": domain | {"settings": self._settings(DOMAIN_SETTINGS)},
            "ChangeDomain": domain | {"settings": self._settings(DOMAIN_SETTINGS)},
            "RemoveDomain": domain,
            "BeginSync": {"cluster": cluster},
            "EndSync": {"cluster": cluster, "sync_id": self.sync_ids.get(cluster, 1)},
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
        )

    def _event(self):
        job_id = f"j{self.random.randrange(10)}"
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
            details = self._job_edit() | {"size": size, "held": self._chance(0.1)}
            return submit(job_id, owner, partition=partition, **details) | header
        kind = self.pick(EVENT_KINDS)
        change = self._job_edit() | self._some(0.2, partition=partition, size={"cores": 2})
        return event(kind, job_id, change if kind == "change" else None, **header)

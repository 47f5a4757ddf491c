"""What each command sends, and that --json prints what came back, as seen by a proxy."""

import json
import shlex

from google.protobuf import json_format

from client.tools.jobs import report, submission
from support.daemon import START, run_fsctl

ADA = {"project": "physics", "user": "ada"}
MEMBER = {"name": "ada", "project": "physics"}
PHYSICS = {"project": "physics", "domain": "default"}
FIFO = [{"key": "order.policy", "value": "fifo"}]
EAST = {"name": "east", "role": "ROLE_RESOURCE_MANAGER", "cluster": "east"}
HASH = "ab" * 32
IMPORTED = {
    "awards": "project,award\nart,1\n",
    "tree": "project,shares\nart,1\n",
    "history": "JobID|User|Account|Start|End|AllocTRES\n9|a|b|1700000000|1700000060|cpu=1\n",
}


def event(kind, details=None, **fields):
    return {"events": [{"id": "1", kind: details or {}, **fields}]}


def entry(kind, hours, **fields):
    return {"kind": f"ENTRY_KIND_{kind}", "project": "physics", "amount": hours * 3600, **fields}


# A site's life, as (command, method, request). It uses every command that calls the daemon.
TOUR = [
    ("domain add far --set recovery.user_rate=8", "AddDomain",
     {"name": "far", "settings": [{"key": "recovery.user_rate", "value": "8"}]}),
    ("domain change far --set recovery.user_rate=", "ChangeDomain",
     {"name": "far", "settings": [{"key": "recovery.user_rate"}]}),
    ("partition add batch --cores 64 --gpus 4 --memory 1T --nodes 2 --max-time 2d", "AddPartition",
     {"name": "batch", "edit": {"max_time": 172_800, "capacity":
                                {"cores": 64, "gpus": 4, "memory_mib": 2**20, "nodes": 2}}}),
    ("partition change --available-cores 60 --available-gpus 3 --available-memory 512G "
     "--available-nodes 1 --set order.policy=fifo", "ChangePartition",
     {"edit": {"settings": FIFO,
               "available": {"cores": 60, "gpus": 3, "memory_mib": 2**19, "nodes": 1}}}),
    ("partition change batch --core-weight 1 --gpu-weight 16 --memory-weight 1/4 --node-weight 0.5",
     "ChangePartition",
     {"name": "batch",
      "edit": {"weights": {"core": "1", "gpu": "16", "memory_gib": "1/4", "node": "0.5"}}}),
    ("partition add spare --cores 1 --domain far", "AddPartition",
     {"name": "spare", "domain": "far", "edit": {"capacity": {"cores": 1}}}),
    ("partition move spare --domain default --cluster west", "MovePartition",
     {"name": "spare", "domain": "default", "cluster": "west"}),
    ("partition list", "ListPartitions", {}),
    ("partition change spare --cores 0 --tier 2", "ChangePartition",
     {"name": "spare", "edit": {"capacity": {"cores": 0}, "tier": 2}}),
    ("node add c[1-3] --partition spare --cores 4 --resource gpu:t4=2,fpga --feature a --feature b",
     "AddNodes",
     {"edit": {"names": "c[1-3]", "partitions": ["spare"], "features": ["a", "b"], "capacity":
               {"cores": 4, "named": [{"name": "gpu:t4", "amount": 2}, {"name": "fpga", "amount": 1}]}}}),
    ("partition change spare --weight gpu:t4=5/2", "ChangePartition",
     {"name": "spare", "edit": {"weights": {"named": [{"name": "gpu:t4", "weight": "5/2"}]}}}),
    ("node drain c2 --cluster west --reason fans", "ChangeNodes",
     {"cluster": "west", "edit": {"names": "c2", "state": "NODE_STATE_DRAINING", "reason": "fans"}}),
    ("node set - --partition spare", "SetNodes",
     {"nodes": [{"names": "d1,d2", "partitions": ["spare"], "weight": 0,
                 "capacity": {"cores": 2, "gpus": 0, "memory_mib": 0}}]}),
    ("node list --partition spare --each", "ListNodes", {"partition": "spare", "each": True}),
    ("node remove c3 --cluster west", "RemoveNodes", {"cluster": "west", "names": "c3"}),
    ("cluster change west --resource license:matlab=2", "ChangeCluster",
     {"name": "west", "resources": [{"name": "license:matlab", "amount": 2}]}),
    ("cluster list", "ListClusters", {}),
    ("partition remove spare", "RemovePartition", {"name": "spare"}),
    ("project add physics --shares 0 --recovery-rate 5/2", "AddProject",
     {"name": "physics", "account": {"shares": 0, "recovery_rate": "5/2"}}),
    ("project add '格子 \"QCD\"' --parent physics", "AddProject",
     {"name": '格子 "QCD"', "parent": "physics"}),
    ("project move '格子 \"QCD\"' --top", "MoveProject", {"name": '格子 "QCD"'}),
    ("project add 007", "AddProject", {"name": "007"}),
    ("project change physics --clear-shares --clear-recovery-rate --domain far", "ChangeProject",
     {"name": "physics",
      "account": {"clear_shares": True, "clear_recovery_rate": True, "domain": "far"}}),
    ("user add ada --project physics --shares 2", "AddUser", MEMBER | {"account": {"shares": 2}}),
    ("user change ada --project physics --shares 3", "ChangeUser",
     MEMBER | {"account": {"shares": 3}}),
    ("usage add --project physics --user ada --core-hours 0.5", "AddUsage", ADA | {"amount": 1800}),
    ("class add low --tier -1 --charge-factor 1/2 --max-time 1h --allow-projects physics",
     "AddClass",
     {"name": "low", "edit": {"tier": -1, "charge_factor": "1/2", "max_time": 3600,
                              "access": {"projects": ["physics"]}}}),
    ("class list", "ListClasses", {}),
    ("class change low --allow-all", "ChangeClass", {"name": "low", "edit": {"access": {}}}),
    ("job submit 1 --project physics --user ada --cores 2 --gpus 1 --memory 4G --nodes 1 "
     "--time 90m --priority 0 --class low --partition batch --not-before 5 --held", "ReportEvents",
     event("submit", ADA | {"size": {"cores": 2, "gpus": 1, "memory_mib": 4096, "nodes": 1},
                            "time_limit": 5400, "priority": 0, "job_class": "low",
                            "partition": "batch", "not_before": 5, "held": True})),
    ("job change 1 --cores 3 --time 1h --not-before 0", "ReportEvents",
     event("change", {"size": {"cores": 3}, "time_limit": 3600, "not_before": 0})),
    ("job hold 1", "ReportEvents", event("hold")),
    ("job release 1 --cluster default", "ReportEvents", event("release") | {"cluster": "default"}),
    ("plan --partition batch", "GetPlan", {"partition": "batch"}),
    ("watch --count 1", "WatchPlan", {}),
    ("queue --projected --limit 5 --project physics --user ada --partition batch", "ListQueue",
     ADA | {"projected": True, "limit": 5, "partition": "batch", "page_size": 10_000}),
    ("queue --search AD", "ListQueue",
     {"search": "AD", "with_forecast": True, "limit": 100, "page_size": 10_000}),
    ("explain 1 --cluster default", "GetExplanation", {"id": "1", "cluster": "default"}),
    ("job submit --dry-run --user ada --project physics --cores 2 --time 1h", "GetPreview",
     {"submit": ADA | {"size": {"cores": 2}, "time_limit": 3600}}),
    ("slots --partition batch --project physics --user ada --class default", "ListSlots",
     ADA | {"partition": "batch", "job_class": "default"}),
    ("me --user ada", "GetOverview", {"user": "ada"}),
    (f"job start 1 --at {START} --run 1 --submit-time {START}", "ReportEvents",
     event("start", time=START, run=1, submit_time=START)),
    ("clock confirm", "ConfirmClock", {}),
    ("clock advance 10", "SetClock", {"advance": 10}),
    ("job suspend 1", "ReportEvents", event("suspend")),
    ("job resume 1", "ReportEvents", event("resume")),
    ("job requeue 1", "ReportEvents", event("requeue")),
    ("job report -", "ReportEvents", event("start")),
    (f"clock set {START + 60}", "SetClock", {"time": START + 60}),
    ("job finish 1", "ReportEvents", event("finish")),
    ("job cancel 1", "ReportEvents", event("cancel")),
    (f"job show 1 --submit-time {START}", "GetJob", {"id": "1", "submit_time": START}),
    ("history --project physics --user ada --state finished --since 1 --until 2027-01-01 --id 1 "
     "--class low --partition batch --cluster default --limit 7", "ListHistory",
     ADA | {"state": "JOB_STATE_FINISHED", "since": 1, "until": 1_798_761_600, "id": "1",
            "job_class": "low", "partition": "batch", "cluster": "default", "page_size": 7}),
    ("sync begin", "BeginSync", {}),
    ("status", "GetStatus", {}),
    ("sync end {sync_id}", "EndSync", None),
    ("health", "GetHealth", {}),
    ("metrics", "GetMetrics", {}),
    ("settings", "ListSettings", {}),
    ("shares", "GetShares", {}),
    ("domain list", "ListDomains", {}),
    ("project add geology --allocation 12M", "AddProject",
     {"name": "geology", "allocation": 12_000_000 * 3600}),
    ("allocation award physics --core-hours 2k --year 2026 --date 2026-07-01 --reason Call "
     "--domain default", "AddEntry",
     entry("AWARD", 2000, year=2026, date="2026-07-01", reason="Call", domain="default")),
    ("allocation supplement physics --core-hours 3", "AddEntry", entry("SUPPLEMENT", 3)),
    ("allocation withdraw physics --core-hours 2", "AddEntry", entry("WITHDRAWAL", 2)),
    ("allocation transfer physics --to geology --core-hours 1", "AddEntry",
     entry("TRANSFER_OUT", 1, to_project="geology")),
    ("allocation reverse 3 --reason Slip", "ReverseEntry", {"id": 3, "reason": "Slip"}),
    ("ledger physics --year 2026 --domain default", "ListEntries",
     PHYSICS | {"year": 2026}),
    ("import awards -", "ImportAwards", {"rows": [{"line": 2, "project": "art", "amount": 3600}]}),
    ("import history -", "ImportHistory", None),
    ("import list", "ListImports", {}),
    ("import undo 1", "UndoImport", {"id": 1}),
    ("import tree - --dry-run", "ImportTree",
     {"dry_run": True, "rows": [{"line": 2, "project": "art", "shares": 1}]}),
    ("usage add --project physics --user ada --core-hours 1 --date 2026-07-01 --reason Old",
     "AddUsage", ADA | {"amount": 3600, "date": "2026-07-01", "reason": "Old"}),
    ("usage reverse 2 --reason Slip", "ReverseUsage", {"id": 2, "reason": "Slip"}),
    (f"usage refund --job 1 --run 2 --core-hours 0.01 --submit-time {START} --cluster default "
     "--reason Crash", "RefundUsage",
     {"id": "1", "run": 2, "amount": 36, "submit_time": START, "cluster": "default",
      "reason": "Crash"}),
    (f"usage refund --since {START} --until {START + 9} --partition batch --whole-runs --dry-run",
     "RefundUsage",
     {"since": START, "until": START + 9, "partition": "batch", "whole_runs": True,
      "dry_run": True}),
    ("balance physics --domain default", "ListBalances", PHYSICS),
    ("reset --project physics --domain default", "ResetValues", PHYSICS),
    ("jeopardy forecast physics --domain default", "GetJeopardyForecast", PHYSICS),
    ("jeopardy waive physics --month 2026-09 --reason Outage --domain default", "WaivePenalty",
     PHYSICS | {"month": "2026-09", "reason": "Outage"}),
    ("jeopardy waive physics --month 2026-09 --undo", "WaivePenalty",
     {"project": "physics", "month": "2026-09", "undo": True}),
    ("clock advance 93d", "SetClock", {"advance": 93 * 86400}),
    ("jeopardy run --month 2026-08 --dry-run --force --domain default", "RunJeopardy",
     {"month": "2026-08", "dry_run": True, "force": True, "domain": "default"}),
    ("jeopardy run", "RunJeopardy", {}),
    ("jeopardy show --year 2026 --domain default", "ListClosings",
     {"year": 2026, "domain": "default"}),
    ("statement physics --year 2026 --domain default", "GetStatement", PHYSICS | {"year": 2026}),
    ("report --by user,Month --from 2026-07 --to 2026-08-15 --project physics --user ada "
     "--partition batch --domain default", "GetReport",
     PHYSICS | {"by": ["GROUPING_USER", "GROUPING_MONTH"], "first_day": "2026-07",
                "last_day": "2026-08-15", "user": "ada", "partition": "batch"}),
    ("limit set --project physics --each-user --class low --running-jobs 1 --submitted-jobs 2 "
     "--cores 3 --gpus 4 --job-cores 5 --job-gpus 6 --job-memory 1G --job-nodes 8 --job-time 1m "
     "--clear all", "SetLimits",
     {"scope": {"project": "physics", "each_user": True, "job_class": "low"}, "clear": ["all"],
      "most": {"running_jobs": 1, "submitted_jobs": 2, "cores": 3, "gpus": 4, "job_cores": 5,
               "job_gpus": 6, "job_memory_mib": 1024, "job_nodes": 8, "job_time": 60}}),
    ("project dates physics --start 2026-07-01 --end none", "SetLimits",
     {"scope": {"project": "physics"}, "start_date": "2026-07-01", "end_date": "none"}),
    ("project suspend physics --reason why", "SetLimits",
     {"scope": {"project": "physics"}, "suspended": True, "reason": "why"}),
    ("project resume physics", "SetLimits", {"scope": {"project": "physics"}, "suspended": False}),
    ("user suspend ada", "SetLimits", {"scope": {"user": "ada"}, "suspended": True}),
    ("user resume ada", "SetLimits", {"scope": {"user": "ada"}, "suspended": False}),
    ("limit list --project physics --user ada", "ListLimits", {"project": "physics", "user": "ada"}),
    ("booking add --partition batch --project physics --start 4000000000 --end 4000000060 "
     "--cores 1 --reason why", "AddBooking",
     {"partition": "batch", "project": "physics", "start_time": 4 * 10**9,
      "end_time": 4 * 10**9 + 60, "size": {"cores": 1}, "reason": "why"}),
    ("booking list", "ListBookings", {}),
    ("booking remove 1", "RemoveBooking", {"id": 1}),
    ("job submit rush --project physics --user ada --cores 1 --partition batch", "ReportEvents", None),
    ("job expedite rush --reason why", "ExpediteJob", {"id": "rush", "reason": "why"}),
    ("job cancel rush", "ReportEvents", None),
    ("verify", "VerifyDatabase", {}),
    ("backup {directory}/backup.db", "GetBackup", None),
    ("archive --before 60 {directory}/old.gz --dry-run", "ListArchivableJobs",
     {"before": 60, "count_only": True}),
    ("archive --before 60 {directory}/old.gz", "ArchiveJobs", {"before": 60}),
    ("whoami", "GetCaller", {}),
    ("role grant Coordinator ada --project physics", "GrantRole",
     {"grant": {"name": "ada", "role": "ROLE_COORDINATOR", "project": "physics"}}),
    ("role grant resource-manager east --cluster east", "GrantRole", {"grant": EAST}),
    ("role list", "ListRoles", {}),
    ("role revoke resource-manager east --cluster east", "RevokeRole", {"grant": EAST}),
    (f"token add ada --lifetime 1h --hash {HASH} --reason why", "AddToken",
     {"name": "ada", "lifetime": 3600, "hash": HASH, "reason": "why"}),
    ("token revoke 1", "RevokeToken", {"id": 1}),
    ("token list --ended", "ListTokens", {"ended": True}),
    ("audit --about ada --author root --method AddUser --since 1 --until 4000000000 --limit 5",
     "ListAudit", {"about": "ada", "author": "root", "method": "AddUser", "since": 1,
                   "until": 4 * 10**9, "page_size": 5}),
    ("user move ada --project physics --to 007", "MoveUser", MEMBER | {"to_project": "007"}),
    ("user remove ada --project 007", "RemoveUser", {"name": "ada", "project": "007"}),
    ("project remove physics --recursive", "RemoveProject", {"name": "physics", "recursive": True}),
    ("class remove low", "RemoveClass", {"name": "low"}),
    ("domain remove far", "RemoveDomain", {"name": "far"}),
]  # fmt: skip


def standard_json(message):
    return json_format.MessageToDict(
        message, preserving_proto_field_name=True, including_default_value_fields=True
    )


def take_step(proxy, line, *options):
    begun = [reply.sync_id for reply in proxy.replies if hasattr(reply, "sync_id")]
    words = shlex.split(line.format(sync_id=begun[0] if begun else None, directory=proxy.path.parent))
    text = IMPORTED.get(words[1]) if words[0] == "import" else json.dumps(event("start"))
    if words[:2] == ["node", "set"]:
        text = "node,cores\nd1,2\nd2,2\n"
    return run_fsctl("--socket", proxy.path, *options, *words, input=text)


def test_the_tour_reaches_every_method(api):
    """But for those of the status page and of a group, whose own tests make the calls."""
    of_page = {"GetPageLink", "GetTimeline", "GetShareHistory", "GetBalanceHistory"}
    of_group = {"ListMembers", "CreateGroup", "HandOver"}
    assert {method for _, method, _ in TOUR} == set(api.methods) - of_page - of_group


def test_each_command_sends_its_request_and_prints_the_reply_as_standard_json(api, proxy):
    for line, method, fields in TOUR:
        output = take_step(proxy, line, "--json").stdout
        assert json.loads(output) == standard_json(proxy.replies[-1]), line
        assert proxy.requests[-1].method == method
        if fields is not None:
            request = api.request_class(method)
            assert request.FromString(proxy.requests[-1].body) == request(**fields), line


def test_each_command_answers_people_in_plain_lines(proxy):
    for line, _, _ in TOUR:
        result = take_step(proxy, line)
        assert result.stdout.endswith("\n") and result.stderr == "", line
        assert all(text.isprintable() for text in result.stdout.split("\n")), line


def test_pages_are_joined_into_one_standard_reply(site, proxy):
    report(site, *map(submission, range(10_050)))
    for line, ids in [
        ("queue --all", range(10_050)),
        ("history --limit 10020", range(10_049, 29, -1)),
    ]:
        proxy.replies.clear()
        printed = json.loads(take_step(proxy, line, "--json").stdout)
        first, last = map(standard_json, proxy.replies)
        assert printed == last | {"jobs": first["jobs"] + last["jobs"]}
        assert [int(job["id"]) for job in printed["jobs"]] == list(ids)


def test_an_empty_first_page_does_not_break_the_json(mock):
    pages = iter([{"next_page_token": "on"}, {"jobs": [{"id": "1"}]}])
    mock.answer = lambda request: mock.reply(request, **next(pages))
    printed = json.loads(run_fsctl("--socket", mock.path, "--json", "history").stdout)
    assert [job["id"] for job in printed["jobs"]] == ["1"]

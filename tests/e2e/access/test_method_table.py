"""Every method, against every role, over every transport and by every proof."""

import pytest

from support.network import add_token, grant, needs_root
from support.rpc_api import word
from support.rpc_site import event

# Each has the name of a user that no host knows, which every kind of proof can give.
ROLES = {
    "administrator": (60001, "administrator", {}),
    "manager": (60002, "resource_manager", {"cluster": "default"}),
    "other manager": (60003, "resource_manager", {"cluster": "west"}),
    "closer": (60004, "closer", {}),
    "coordinator": (60005, "coordinator", {"project": "physics"}),
    "other coordinator": (60006, "coordinator", {"project": "biology"}),
    "reader": (60007, "reader", {}),
    "user": (60008, None, {}),
}
EVERYBODY = set(ROLES)
NOBODY_ELSE = set()
MEMBER = {"name": "absent", "project": "physics"}

# Who besides an administrator gets past the guard, with which request. A new method fails the first
# test until it is decided here.
ALLOWED = {
    "ReportEvents": ({"manager"}, {"events": [event("cancel", "absent")]}),
    "BeginSync": ({"manager"}, {}),
    "EndSync": ({"manager"}, {}),
    "GetPlan": ({"manager", "reader"}, {}),
    "WatchPlan": ({"manager", "reader"}, {}),
    "ChangePartition": ({"manager"}, {"edit": {"available": {"cores": 7}}}),
    "AddNodes": ({"manager"}, {}),
    "ChangeNodes": ({"manager"}, {}),
    "RemoveNodes": ({"manager"}, {}),
    "SetNodes": ({"manager"}, {}),
    "ChangeCluster": ({"manager"}, {}),
    "ImportHistory": ({"manager"}, {"cluster": "default"}),
    "RunJeopardy": ({"closer"}, {}),
    "ChangeProject": ({"coordinator"}, {"name": "optics", "account": {"shares": 2}}),
    "AddUser": ({"coordinator"}, {"name": "ada", "project": "physics"}),
    "ChangeUser": ({"coordinator"}, MEMBER),
    "MoveUser": ({"coordinator"}, MEMBER | {"to_project": "optics"}),
    "RemoveUser": ({"coordinator"}, MEMBER),
    "GetStatement": ({"coordinator", "reader"}, {"project": "physics"}),
    "ListEntries": ({"coordinator", "reader"}, {"project": "physics"}),
    "VerifyDatabase": ({"reader"}, {}),
    "GetBackup": (NOBODY_ELSE, {"id": -1}),
    "ListArchivableJobs": (NOBODY_ELSE, {}),
    "ArchiveJobs": (NOBODY_ELSE, {}),
    "AddToken": (EVERYBODY, {}),
    "GetPageLink": (EVERYBODY, {}),
    "RevokeToken": (NOBODY_ELSE, {"id": 1000}),
}
ALLOWED |= dict.fromkeys(
    """ListQueue GetJob ListHistory GetShares ListBalances ListClosings GetJeopardyForecast GetReport
    ListLimits ListBookings ListPartitions ListClasses ListDomains GetCaller ListTokens GetStatus
    GetHealth GetMetrics ListSettings GetExplanation GetPreview ListSlots GetOverview GetTimeline
    GetShareHistory GetBalanceHistory ListMembers ListNodes ListClusters""".split(),
    (EVERYBODY, {}),
)
ALLOWED |= dict.fromkeys(
    """AddProject MoveProject RemoveProject AddUsage ReverseUsage AddEntry ReverseEntry ImportAwards
    RefundUsage ResetValues ImportTree WaivePenalty SetLimits ExpediteJob AddBooking
    RemoveBooking AddPartition MovePartition RemovePartition AddClass ChangeClass RemoveClass
    AddDomain ChangeDomain RemoveDomain ListRoles GrantRole RevokeRole ListAudit SetClock
    ConfirmClock CreateGroup HandOver ListImports UndoImport""".split(),
    (NOBODY_ELSE, {}),
)
OPEN_TO_THE_NAMELESS = {"GetHealth"}

WAYS = [
    pytest.param("socket", marks=needs_root),
    "socket+token",
    "tls+token",
    "tls+certificate",
    pytest.param("tls+munge", marks=needs_root),
    "json+token",
    "proto+certificate",
    pytest.param("json+munge", marks=needs_root),
]
WAYS_OF_THE_PAGE = ["session", "proxy"]


@pytest.fixture
def connect_by(request, site, callers, authority, configure):
    site.AddProject(name="optics", parent="physics")
    for uid, role, scope in ROLES.values():
        if role is not None:
            grant(site, role, f"uid:{uid}", **scope)

    def connect(way, uid):
        if way == "session":
            return callers.in_session(callers.named(f"uid:{uid}"))
        if way == "proxy":
            configure("page.proxy = gate")
            return callers.by_proxy(f"uid:{uid}", f"Bearer {add_token(site, 'gate')}")
        transport, _, proof = way.partition("+")
        if not proof:
            return callers.as_user(uid)
        open_with = getattr(callers, "on_socket" if transport == "socket" else f"over_{transport}")
        if proof == "certificate":
            return open_with(certificate=authority.issue(f"uid:{uid}"))
        if proof == "token":
            return open_with(f"Bearer {add_token(site, f'uid:{uid}')}")
        munged = request.getfixturevalue("munged")
        configure(f"munge.socket = {munged.socket}")
        if transport == "json":
            return open_with(munged.authorizations(uid, len(ALLOWED)).pop)
        return open_with(munged.authorization(uid))

    return connect


def outcomes(client):
    """The watch comes last, since its plans would come between the other replies."""
    methods = sorted(ALLOWED, key=lambda method: method == "WatchPlan")
    return {
        method: word(client.exchange(method, **ALLOWED[method][1]).error, "code")
        for method in methods
    }


def test_every_method_is_decided(api):
    assert set(ALLOWED) == set(api.methods)


@pytest.mark.parametrize("way", WAYS)
def test_each_role_may_call_just_its_own_methods(connect_by, way):
    for role, (uid, _, _) in ROLES.items():
        codes = outcomes(connect_by(way, uid))
        assert not {"unauthenticated", "internal", "unavailable"} & set(codes.values()), role
        expected = {method for method, (roles, _) in ALLOWED.items() if role in roles}
        if way.endswith(("token", "certificate")):
            expected.remove("AddToken")
        if role == "administrator":
            expected = set(ALLOWED)
        let_in = {method for method, code in codes.items() if code != "permission_denied"}
        assert let_in == expected, role


@pytest.mark.parametrize("way", WAYS_OF_THE_PAGE)
def test_on_the_status_page_each_role_may_only_read_what_it_may_read(site, connect_by, way):
    reads = {method for method in ALLOWED if method.startswith(("Get", "List", "Verify", "Watch"))}
    reads -= {"GetPageLink", "GetBackup"}
    for role, (uid, _, _) in ROLES.items():
        visitor = connect_by(way, uid)
        before = site.GetStatus()
        codes = outcomes(visitor)
        assert not {"unauthenticated", "internal", "unavailable"} & set(codes.values()), role
        let_in = {method for method, code in codes.items() if code != "permission_denied"}
        expected = {it for it in reads if role in ALLOWED[it][0] | {"administrator"}}
        assert let_in == expected, role
        assert site.GetStatus() == before


@pytest.mark.parametrize("transport", ["tls", "json", "proto"])
def test_a_caller_without_a_name_may_do_nothing(site, callers, transport):
    before = site.GetStatus()
    codes = outcomes(getattr(callers, f"over_{transport}")())
    let_in = {method for method, code in codes.items() if code != "unauthenticated"}
    assert let_in == OPEN_TO_THE_NAMELESS
    assert site.GetStatus() == before


def test_a_dry_run_takes_the_role_of_the_real_one(api, site, callers):
    grant(site, "reader", "rita")
    user, reader = callers.named("ada"), callers.named("rita")
    dry = [name for name, it in api.methods.items() if "dry_run" in it.input_type.fields_by_name]
    assert len(dry) >= 5
    for method in dry:
        user.assert_refuses(method, "permission_denied", dry_run=True)
        reader.assert_refuses(method, "permission_denied", dry_run=True)

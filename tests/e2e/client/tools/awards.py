"""A year with awards, through fsctl."""

AWARDS = """project,core-hours,members
idle,1200,ida
fast,2400,fay
brisk,1200,bri
steady,1200,stu
"""
MEMBERS = {"idle": "ida", "fast": "fay", "brisk": "bri", "steady": "stu"}


def charge(daemon, **hours):
    for project, amount in hours.items():
        user = MEMBERS[project]
        daemon.fsctl(f"usage add --project {project} --user {user} --core-hours {amount}")


def start_first_quarter(daemon):
    """Three months of the manual's example of jeopardy, all still open, on 1 October."""
    daemon.start("--set", "jeopardy.reserve=360")
    daemon.fsctl("import awards -", input=AWARDS)
    for next_month in ("08", "09", "10"):
        charge(daemon, fast=300, brisk=150, steady=100)
        daemon.fsctl(f"clock set 2026-{next_month}-01")
    return daemon

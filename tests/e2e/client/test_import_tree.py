"""fsctl import tree and export tree."""

import pytest

from support.daemon import START
from support.paths import slurm_sample

HEADER = "Cluster|Account|User|Partition|ParentName|Share\n"


def tree_of(daemon):
    """Each project's parent and shares, and each membership's shares."""
    tree = {}
    for node in daemon.json("shares")["nodes"]:
        shares = int(node["shares"]) if "shares" in node else None
        if node["user"]:
            tree[f"{node['project']}/{node['user']}"] = shares
        else:
            tree[node["project"]] = (node["parent"], shares)
    return tree


def load(daemon, text, options="", status=0):
    return daemon.fsctl(f"import tree - {options}", input=text, status=status)


@pytest.mark.parametrize("name", ["sacctmgr-dump.cfg", "sacctmgr-assoc-P.txt"])
def test_slurms_own_output(daemon, name):
    notes = daemon.fsctl("import tree", slurm_sample(name)).stderr
    assert tree_of(daemon) == {
        "eng": ("", 40), "odd": ("", 1), "science": ("", 60), "robots": ("eng", 5),
        "bio": ("science", 10), "physics": ("science", 30), "optics": ("physics", 2),
        "eng/erin": 7, "robots/alice": 1, "robots/dave": 4, "bio/carol": 1, "bio/erin": 0,
        "physics/alice": 3, "optics/bob": 2,
    }  # fmt: skip
    assert "skipped user 'root'" in notes and "partition 'short'" in notes
    again = daemon.json("import tree", slurm_sample(name))
    assert again["projects"] == again["members"] == {"added": "0", "changed": "0", "unchanged": "7"}


def test_fairshare_parent_and_partitions(daemon):
    dump = """Cluster - 'c'
        Account - 'top':Description='a: b':Fairshare=9:MaxJobs=3
        Parent - 'top'
        Account - 'clear':Fairshare=parent
        User - 'heir':Fairshare=2147483647
        Parent - clear
        Account - 'low':Fairshare=4
        User - 'a':Partition='x':Fairshare=2
        User - 'a':Partition='y':Fairshare=3
        Parent - 'low'
        User - 'b'
        User - 'first':Fairshare=parent
    """
    load(daemon, dump)
    assert tree_of(daemon) == {
        "top": ("", 9), "clear": ("top", 5), "low": ("top", 4),
        "top/heir": 9, "clear/a": 5, "low/b": 1, "low/first": 10**12,
    }  # fmt: skip


def test_limits_are_named_in_one_note(daemon):
    dump = "Cluster - 'c':QOS='n'\nAccount - a:MaxJobs=3:Description=x\nAccount - b:MaxJobs=1\n"
    (note,) = load(daemon, dump).stderr.splitlines()
    assert "limits and other settings are not imported: QOS, MaxJobs. Slurm" in note
    (note,) = load(daemon, HEADER + "c|a|||root|1\n").stderr.splitlines()
    assert "are not imported. Slurm" in note


def test_sacctmgrs_default_columns_need_the_indents_of_tree(daemon):
    text = "Cluster|Account|User|Partition|Share|GrpJobs|MaxJobs|MaxWall\n"
    text += "c|root|||1|||\nc| top|||9|||\nc|  top|ada||3|||\nc|  mid|||8||5|\n\n"
    text += "c|   low|||7|||\nc|  next|||6|||\nc| last|||5|||\n"
    for bad in text.replace(" ", ""), text.replace("|   low", "|    low"):
        (refusal,) = load(daemon, bad, status=1).stderr.splitlines()
        assert "lacks the column ParentName; run: sacctmgr -P show assoc format=" in refusal
    (note,) = load(daemon, text).stderr.splitlines()
    assert "not imported: MaxJobs. Slurm" in note
    assert tree_of(daemon) == {
        "top": ("", 9), "top/ada": 3, "mid": ("top", 8), "low": ("mid", 7), "next": ("top", 6),
        "last": ("", 5),
    }  # fmt: skip


def test_many_like_notes_are_counted(daemon):
    text = HEADER + "c|a|||root|1\n" + "".join(f"c|a|u{i}|gpu||1\n" for i in range(50))
    notes = [note for note in load(daemon, text).stderr.splitlines() if "'gpu'" in note]
    assert len(notes) == 10 and notes[-1].endswith("(and 40 more like this)")


def test_a_tree_after_the_history_is_warned_of(daemon):
    history = f"JobID|User|Account|Start|End|NCPUS\n1|ada|art|{START - 9}|{START}|1\n"
    assert "will not follow" in daemon.fsctl("import history -", input=history).stdout
    daemon.fsctl("project add idle")
    tree = "project,parent\ntop,\nart,top\nidle,top\n"
    assert "usage of 1 project does not follow" in load(daemon, tree).stdout
    assert "does not follow" not in load(daemon, tree).stdout


def test_a_row_of_totals_is_no_project(daemon):
    text = "project,parent,shares\nsum,,1\nart,sum,2\nart Total,,2\nTotal,,3\n"
    assert "line 5: skipped the row 'Total'" in load(daemon, text).stderr
    assert tree_of(daemon) == {"sum": ("", 1), "art": ("sum", 2)}


@pytest.mark.parametrize(
    "text",
    [HEADER + "cluster-a|parent-1|||root|3\n", "project,shares\nparent-1,3\n",
     "project\tshares\nparent-1\t3\n"],
)  # fmt: skip
def test_a_name_does_not_make_a_table_a_dump(daemon, text):
    load(daemon, text)
    assert tree_of(daemon) == {"parent-1": ("", 3)}


def test_one_of_several_clusters_is_picked(daemon):
    text = HEADER + "east|art|||root|3\nwest|art|||root|5\n"
    assert "--from-cluster" in load(daemon, text, status=1).stderr
    assert "no cluster 'north'" in load(daemon, text, "--from-cluster north", status=1).stderr
    assert "skipped the cluster 'east'" in load(daemon, text, "--from-cluster west").stderr
    assert tree_of(daemon) == {"art": ("", 5)}


def test_a_bad_file_or_a_dry_run_changes_nothing(site):
    site.fsctl("job submit 1 --project physics --user ada --cores 1 --time 60")
    site.fsctl("job start 1")
    site.fsctl("project add rich --allocation 5")
    site.fsctl("project add middle")
    site.fsctl("project add richer --parent middle --allocation 6")
    before = tree_of(site)
    csv = "project,parent,shares\nnew,,1\n"
    for text, cause in [
        (csv + "a,b,1\nb,a,1\n", "line 3: the parents of project 'a' go round in a circle"),
        (csv + "a,nowhere,1\n", "line 3: the parent: unknown project 'nowhere'"),
        (csv + "new,,2\n", "another number of shares"),
        (csv + "a,,many\n", "line 3: the shares"),
        (csv + "See the minutes\n", "line 3: 'See the minutes' stands alone"),
        ("project,parent,user\nphysic,,cy\n", "has no row of its own: unknown project 'physic'"),
        (csv + "physics,new,1\n", "cannot move project 'physics'"),
        (csv + "middle,rich,1\n", "cannot both have an award"),
        ("Cluster|Account|User|Share\nc|a||1\n", "ParentName; run: sacctmgr -P show assoc"),
        ("Account|User|RawShares|FairShare\nroot|||\n a||4|\n", "output of sshare; run: sacctmgr"),
        ("   Cluster    Account\n---------- ----------\n", "sacctmgr -P show assoc format="),
        ("Cluster - 'c'\nAccount - 'a':Description='b\n", "line 2: a quote is never closed"),
    ]:
        assert cause in load(site, text, status=1).stderr
    load(site, csv, "--dry-run")
    assert tree_of(site) == before


def test_a_flat_list_of_users_adds_their_projects(daemon):
    load(daemon, "Account;User;Shares\nart;ada;3\nart;bo;\n")
    assert tree_of(daemon) == {"art": ("", None), "art/ada": 3, "art/bo": None}


def test_a_parent_and_its_child_change_places(daemon):
    load(daemon, "project,parent\nb,a\na,\nc,b\n")
    load(daemon, "project,parent\na,c\nb,\n")
    assert tree_of(daemon) == {"b": ("", None), "c": ("b", None), "a": ("c", None)}


def test_an_export_imports_again_and_is_a_site_file(site, new_daemon, tmp_path):
    site.fsctl("project add group1 --parent physics --shares 3 --recovery-rate 5/2 --allocation 7")
    site.fsctl("project add", '=a, "b"')
    site.fsctl("user add cy --project group1 --shares 8")
    exported = site.fsctl("export tree").stdout
    assert "group1,physics,3,5/2,7.0000,,\ngroup1,,,,,cy,8\n" in exported
    other = new_daemon().start()
    load(other, exported)
    assert tree_of(other) == tree_of(site)
    assert other.fsctl("export tree").stdout == exported.replace("7.0000", "0.0000")
    trace = tmp_path / "trace.swf"
    trace.write_text("; MaxProcs: 4\n1 0 0 60 1 -1 -1 1 60 -1 1 1 1 -1 -1 -1 -1 -1\n")
    notes = site.fsctl("replay --site -", trace, input=exported).stderr
    assert "biology" in notes and "physics" not in notes


def test_an_import_of_awards_takes_users_shares(daemon):
    header = "project,members,user shares\n"
    for rows, cause in [
        ("art,ada,1\nart,ada,2\n", "line 3: an earlier row gives user 'ada' another"),
        ("art,,1\n", "no user is named"),
        ("art,ada,2000000000000\n", "shares"),
    ]:
        assert cause in daemon.fsctl("import awards -", input=header + rows, status=1).stderr
    daemon.fsctl("import awards -", input=header + "art,ada|bo,3\nart,cy,\n")
    assert tree_of(daemon) == {"art": ("", None), "art/ada": 3, "art/bo": 3, "art/cy": None}

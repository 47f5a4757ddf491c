fairshared(8) "fairshared @PROJECT_VERSION@"

# NAME

fairshared - decide whose job runs next on a shared cluster

# SYNOPSIS

*fairshared* [_OPTION_]...

# DESCRIPTION

A resource manager reports jobs to *fairshared* over a socket, and gets back the
ordered queue with starts, backfills and reservations. The order follows a tree
of projects and users. The daemon also keeps each project's allocation. It
acknowledges nothing before that is on disk.

It stays in the foreground, and logs to standard error. The systemd unit
_fairshared.service_ runs it as the user *fairshared*. Describe the site to it
with *fsctl*(1):

```
fsctl partition add batch --cores 4096
fsctl project add physics --shares 60
fsctl user add ada --project physics
```

# OPTIONS

*--db* _FILE_
	The SQLite database, which is made if it is missing. It must be on a local
	disk.

*--socket* _PATH_
	The Unix socket to listen on.

*--config* _FILE_
	A file of settings; see *fairshared.conf*(5). Without this, none is read.

*--set* _KEY_=_VALUE_
	A setting, over the file's. May be repeated.

*--manual-clock* _TIME_
	For trials: begin at _TIME_, and move only by *fsctl clock*.

*--check-config*
	Print the settings, or what is wrong with them, and exit.

*--restore* _BACKUP_
	Put a file from *fsctl backup* in the database's place, and exit. Stop the
	daemon first. The old database is kept beside the new.

*--leave-group*
	Make the database of a group's member a single daemon's, and exit.

*--rewind*
	Take a database whose time is in the future back to the clock's time, and
	exit. Stop the daemon first. The old database is kept beside the new.

*--help*, *--version*
	Print the options and settings, or the version.

# SIGNALS

*SIGHUP*
	Read the config file and the zone files again.

*SIGTERM*, *SIGINT*
	Stop.

# FILES

_/var/lib/fairshared/fairshared.db_
	The default database. Removing or purging the packages keeps it.

_/run/fairshared/fairshared.sock_
	The default socket. The unit makes its folder. Without systemd, make that
	yourself, for the daemon's user.

_@CMAKE_INSTALL_FULL_SYSCONFDIR@/fairshared/fairshared.conf_
	The config file that the unit names.

_/usr/share/zoneinfo_
	The time zones, unless the variable *TZDIR* names another directory.

# EXIT STATUS

0 when stopped or done, 1 on failure, and 2 for wrong usage.

# SEE ALSO

*fsctl*(1), *fairshared.conf*(5), *fairshared-slurm*(8), and the manual in
_@CMAKE_INSTALL_FULL_DOCDIR@_.

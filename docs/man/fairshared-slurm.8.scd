fairshared-slurm(8) "fairshared @PROJECT_VERSION@"

# NAME

fairshared-slurm - bridge between Slurm and fairshared

# SYNOPSIS

*fairshared-slurm* _COMMAND_ [_OPTION_]...

# DESCRIPTION

The bridge reports Slurm's partitions, accounts and jobs to *fairshared*(8). Once
told to steer, it also sets the order of Slurm's pending jobs, through their site
factors. Slurm still places and starts them.

Run it as root, on a host where *squeue*(1) works. The usual steps are *check*,
*systemctl enable --now fairshared-slurm*, *diff* and *steer*.

# COMMANDS

*check*
	Say what to change in Slurm's settings. It takes *--depth*, as *run* does.

*run*
	Be the bridge, as the unit _fairshared-slurm.service_ does. It begins in
	shadow mode, which changes nothing in Slurm.

	*--poll* _MS_
		Milliseconds between looks at Slurm. After a slow one, the bridge
		rests at least as long as it took.

	*--depth* _N_
		How many jobs to steer at the head of each partition.

	*--patience* _LENGTH_
		Let go while fairshared has been away for this long.

*diff*
	Show where Slurm's order differs from fairshared's.

	*--limit* _N_
		How many jobs to list for each partition.

*steer*
	Have the bridge steer from now on, also after a restart.

	*--hold-exhausted*
		Also hold the jobs that are blocked for want of balance.

*let-go*
	Give Slurm its own order back, and stop steering. It needs neither the
	bridge nor fairshared to be running.

	*--for-now*
		Steer again when the bridge next runs.

# OPTIONS

*--socket* _ADDRESS_
	Of fairshared. The default, and the proof of who is calling, are as in
	*fairshared-client.conf*(5).

*--cluster* _NAME_
	The cluster's name in fairshared, if not Slurm's ClusterName.

*--state-dir* _PATH_
	Where the mode is kept, and the refused runs that are yet to be billed. Give
	the same to every command.

*--help*, *--version*
	Print the commands and the options with their defaults, or the version.

# FILES

_/var/lib/fairshared-slurm_
	The default of *--state-dir*.

# EXIT STATUS

0 when done, 1 on failure, 2 for wrong usage, and 3 if Slurm or fairshared cannot
be reached, or a certificate or proof is refused.

# SEE ALSO

*fairshared*(8), *fsctl*(1), and the manual in _@CMAKE_INSTALL_FULL_DOCDIR@_.

/* The rows of the table of methods. Each has the method's name in service.proto, its kind
 * (rpc/call.h) and its guard (auth/guards.h). Its handler is HANDLER(Name): see handlers.h. A
 * row METHOD_OF begins with the part of the daemon that the handler gets too (parts.h).
 *
 * Define METHOD and METHOD_OF before including this file. */

METHOD_OF(Counters, ReportEvents, REPORTS_ITEMS, guard_report_events)
METHOD(BeginSync, REPORTS, guard_own_cluster)
METHOD(EndSync, REPORTS, guard_own_cluster)

METHOD_OF(Plans, GetPlan, READS, guard_plan)
METHOD_OF(Plans, WatchPlan, READS, guard_plan)
METHOD_OF(Listings, ListQueue, READS, for_users)

METHOD_OF(Analysis, GetExplanation, READS, for_users)
METHOD_OF(Analysis, GetPreview, SIMULATES, for_users)
METHOD(ListSlots, SIMULATES, for_users)
METHOD_OF(Analysis, GetOverview, READS, for_users)

METHOD_OF(StatusPage, GetPageLink, EXPORTS, for_users)
METHOD_OF(Analysis, GetTimeline, READS, for_users)
METHOD_OF(Readers, GetShareHistory, READS, for_users)
METHOD(GetBalanceHistory, SCANS, for_users)

METHOD(GetJob, READS, for_users)
METHOD_OF(Readers, ListHistory, READS, for_users)

METHOD(GetShares, SCANS, for_users)
METHOD(AddProject, ADMINISTERS, guard_add_project)
METHOD(ChangeProject, ADMINISTERS, guard_change_project)
METHOD(MoveProject, ADMINISTERS, for_administrators)
METHOD(RemoveProject, ADMINISTERS, for_administrators)
METHOD(AddUser, ADMINISTERS, guard_add_user)
METHOD(ChangeUser, ADMINISTERS, guard_change_user)
METHOD(MoveUser, ADMINISTERS, guard_move_user)
METHOD(RemoveUser, ADMINISTERS, guard_remove_user)
METHOD(AddUsage, ADMINISTERS, for_administrators)
METHOD(ReverseUsage, ADMINISTERS, for_administrators)

METHOD(AddEntry, ADMINISTERS, for_administrators)
METHOD(ReverseEntry, ADMINISTERS, for_administrators)
METHOD_OF(Readers, ListEntries, READS, guard_read_ledger)
METHOD(ImportAwards, ADMINISTERS, for_administrators)
METHOD(ListBalances, SCANS, for_users)
METHOD(RefundUsage, ADMINISTERS, for_administrators)
METHOD(ResetValues, ADMINISTERS, for_administrators)

METHOD(ImportTree, ADMINISTERS, for_administrators)
METHOD(ImportHistory, ADMINISTERS, guard_import_history)
METHOD(ListImports, READS, for_administrators)
METHOD(UndoImport, ADMINISTERS, for_administrators)

METHOD(RunJeopardy, ADMINISTERS, guard_run_jeopardy)
METHOD_OF(Readers, ListClosings, READS, for_users)
METHOD(WaivePenalty, ADMINISTERS, for_administrators)
METHOD(GetJeopardyForecast, SCANS, for_users)

METHOD_OF(Readers, GetStatement, READS, guard_read_ledger)
METHOD_OF(Readers, GetReport, READS, for_users)

METHOD(ListLimits, SCANS, for_users)
METHOD(SetLimits, ADMINISTERS, for_administrators)
METHOD(ExpediteJob, ADMINISTERS, for_administrators)
METHOD(ListBookings, READS, for_users)
METHOD(AddBooking, ADMINISTERS, for_administrators)
METHOD(RemoveBooking, ADMINISTERS, for_administrators)

METHOD(ListPartitions, READS, for_users)
METHOD(AddPartition, ADMINISTERS, guard_add_partition)
METHOD(ChangePartition, ADMINISTERS, guard_change_partition)
METHOD(MovePartition, ADMINISTERS, for_administrators)
METHOD(RemovePartition, ADMINISTERS, for_administrators)

METHOD(ListNodes, SCANS, for_users)
METHOD(AddNodes, ADMINISTERS, guard_add_nodes)
METHOD(ChangeNodes, ADMINISTERS, guard_change_nodes)
METHOD(RemoveNodes, ADMINISTERS, guard_own_cluster)
METHOD(SetNodes, ADMINISTERS, guard_set_nodes)
METHOD(ListClusters, READS, for_users)
METHOD(ChangeCluster, ADMINISTERS, guard_change_cluster)

METHOD(ListClasses, READS, for_users)
METHOD(AddClass, ADMINISTERS, guard_add_class)
METHOD(ChangeClass, ADMINISTERS, guard_change_class)
METHOD(RemoveClass, ADMINISTERS, for_administrators)

METHOD(ListDomains, READS, for_users)
METHOD(AddDomain, ADMINISTERS, for_administrators)
METHOD(ChangeDomain, ADMINISTERS, for_administrators)
METHOD(RemoveDomain, ADMINISTERS, for_administrators)

METHOD(GetCaller, READS, for_users)
METHOD(ListRoles, READS, for_administrators)
METHOD(GrantRole, ADMINISTERS, for_administrators)
METHOD_OF(Authenticator, RevokeRole, ADMINISTERS, for_administrators)
METHOD_OF(Readers, ListTokens, READS, for_users)
METHOD(AddToken, ADMINISTERS, guard_add_token)
METHOD_OF(Authenticator, RevokeToken, ADMINISTERS, guard_revoke_token)
METHOD_OF(Readers, ListAudit, READS, for_administrators)

METHOD_OF(Readers, VerifyDatabase, READS, for_readers)
METHOD_OF(Backup, GetBackup, EXPORTS, for_administrators)
METHOD_OF(Readers, ListArchivableJobs, READS, for_administrators)
METHOD(ArchiveJobs, ADMINISTERS, for_administrators)

METHOD_OF(Group, ListMembers, READS, for_users)
METHOD_OF(Group, CreateGroup, GOVERNS, for_administrators)
METHOD_OF(Group, HandOver, GOVERNS, for_administrators)

METHOD_OF(Monitor, GetStatus, READS, for_users)
METHOD_OF(Monitor, GetHealth, READS, for_anybody)
METHOD_OF(Monitor, GetMetrics, READS, for_users)
METHOD_OF(Monitor, ListSettings, READS, for_users)
METHOD_OF(Clock, SetClock, ADMINISTERS, for_administrators)
METHOD_OF(ClockWatch, ConfirmClock, GOVERNS, for_administrators)

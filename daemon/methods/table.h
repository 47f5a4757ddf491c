/* The rows of the table of methods. Each has the method's name in service.proto, its kind
 * (rpc/methods.h), its guard (auth/guards.h) and its handler. A row METHOD_OF begins with the part
 * of the daemon that its handler gets besides the call (parts.h).
 *
 * Define both macros before including this file. */

METHOD_OF(Counters, ReportEvents, REPORTS_ITEMS, guard_report_events, handle_report_events)
METHOD(BeginSync, REPORTS, guard_begin_sync, handle_begin_sync)
METHOD(EndSync, REPORTS, guard_end_sync, handle_end_sync)

METHOD_OF(Plans, GetPlan, READS, guard_get_plan, handle_get_plan)
METHOD_OF(Plans, WatchPlan, READS, guard_watch_plan, handle_watch_plan)
METHOD_OF(Listings, ListQueue, READS, for_users, handle_list_queue)

METHOD_OF(Analysis, GetExplanation, READS, for_users, handle_get_explanation)
METHOD_OF(Analysis, GetPreview, READS, for_users, handle_get_preview)
METHOD_OF(Analysis, ListSlots, READS, for_users, handle_list_slots)
METHOD_OF(Analysis, GetOverview, READS, for_users, handle_get_overview)

METHOD_OF(StatusPage, GetPageLink, EXPORTS, for_users, handle_get_page_link)
METHOD_OF(Analysis, GetTimeline, READS, for_users, handle_get_timeline)
METHOD_OF(Readers, GetShareHistory, READS, for_users, handle_get_share_history)
METHOD(GetBalanceHistory, SCANS, for_users, handle_get_balance_history)

METHOD(GetJob, READS, for_users, handle_get_job)
METHOD_OF(Readers, ListHistory, READS, for_users, handle_list_history)

METHOD(GetShares, SCANS, for_users, handle_get_shares)
METHOD(AddProject, ADMINISTERS, guard_add_project, handle_add_project)
METHOD(ChangeProject, ADMINISTERS, guard_change_project, handle_change_project)
METHOD(MoveProject, ADMINISTERS, for_administrators, handle_move_project)
METHOD(RemoveProject, ADMINISTERS, for_administrators, handle_remove_project)
METHOD(AddUser, ADMINISTERS, guard_add_user, handle_add_user)
METHOD(ChangeUser, ADMINISTERS, guard_change_user, handle_change_user)
METHOD(MoveUser, ADMINISTERS, guard_move_user, handle_move_user)
METHOD(RemoveUser, ADMINISTERS, guard_remove_user, handle_remove_user)
METHOD(AddUsage, ADMINISTERS, for_administrators, handle_add_usage)
METHOD(ReverseUsage, ADMINISTERS, for_administrators, handle_reverse_usage)

METHOD(AddEntry, ADMINISTERS, for_administrators, handle_add_entry)
METHOD(ReverseEntry, ADMINISTERS, for_administrators, handle_reverse_entry)
METHOD_OF(Readers, ListEntries, READS, guard_list_entries, handle_list_entries)
METHOD(ImportAwards, ADMINISTERS, for_administrators, handle_import_awards)
METHOD(ListBalances, SCANS, for_users, handle_list_balances)
METHOD(RefundUsage, ADMINISTERS, for_administrators, handle_refund_usage)
METHOD(ResetValues, ADMINISTERS, for_administrators, handle_reset_values)

METHOD(ImportTree, ADMINISTERS, for_administrators, handle_import_tree)
METHOD(ImportHistory, ADMINISTERS, guard_import_history, handle_import_history)
METHOD(ListImports, READS, for_administrators, handle_list_imports)
METHOD(UndoImport, ADMINISTERS, for_administrators, handle_undo_import)

METHOD(RunJeopardy, ADMINISTERS, guard_run_jeopardy, handle_run_jeopardy)
METHOD_OF(Readers, ListClosings, READS, for_users, handle_list_closings)
METHOD(WaivePenalty, ADMINISTERS, for_administrators, handle_waive_penalty)
METHOD(GetJeopardyForecast, SCANS, for_users, handle_get_jeopardy_forecast)

METHOD_OF(Readers, GetStatement, READS, guard_get_statement, handle_get_statement)
METHOD_OF(Readers, GetReport, READS, for_users, handle_get_report)

METHOD(ListLimits, SCANS, for_users, handle_list_limits)
METHOD(SetLimits, ADMINISTERS, for_administrators, handle_set_limits)
METHOD(ExpediteJob, ADMINISTERS, for_administrators, handle_expedite_job)
METHOD(ListBookings, READS, for_users, handle_list_bookings)
METHOD(AddBooking, ADMINISTERS, for_administrators, handle_add_booking)
METHOD(RemoveBooking, ADMINISTERS, for_administrators, handle_remove_booking)

METHOD(ListPartitions, READS, for_users, handle_list_partitions)
METHOD(AddPartition, ADMINISTERS, guard_add_partition, handle_add_partition)
METHOD(ChangePartition, ADMINISTERS, guard_change_partition, handle_change_partition)
METHOD(MovePartition, ADMINISTERS, for_administrators, handle_move_partition)
METHOD(RemovePartition, ADMINISTERS, for_administrators, handle_remove_partition)

METHOD(ListClasses, READS, for_users, handle_list_classes)
METHOD(AddClass, ADMINISTERS, guard_add_class, handle_add_class)
METHOD(ChangeClass, ADMINISTERS, guard_change_class, handle_change_class)
METHOD(RemoveClass, ADMINISTERS, for_administrators, handle_remove_class)

METHOD(ListDomains, READS, for_users, handle_list_domains)
METHOD(AddDomain, ADMINISTERS, for_administrators, handle_add_domain)
METHOD(ChangeDomain, ADMINISTERS, for_administrators, handle_change_domain)
METHOD(RemoveDomain, ADMINISTERS, for_administrators, handle_remove_domain)

METHOD(GetCaller, READS, for_users, handle_get_caller)
METHOD(ListRoles, READS, for_administrators, handle_list_roles)
METHOD(GrantRole, ADMINISTERS, for_administrators, handle_grant_role)
METHOD_OF(Authenticator, RevokeRole, ADMINISTERS, for_administrators, handle_revoke_role)
METHOD_OF(Readers, ListTokens, READS, for_users, handle_list_tokens)
METHOD(AddToken, ADMINISTERS, guard_add_token, handle_add_token)
METHOD_OF(Authenticator, RevokeToken, ADMINISTERS, guard_revoke_token, handle_revoke_token)
METHOD_OF(Readers, ListAudit, READS, for_administrators, handle_list_audit)

METHOD_OF(Readers, VerifyDatabase, READS, for_readers, handle_verify_database)
METHOD_OF(Backup, GetBackup, EXPORTS, for_administrators, handle_get_backup)
METHOD_OF(Readers, ListArchivableJobs, READS, for_administrators, handle_list_archivable_jobs)
METHOD(ArchiveJobs, ADMINISTERS, for_administrators, handle_archive_jobs)

METHOD_OF(Group, ListMembers, READS, for_users, handle_list_members)
METHOD_OF(Group, CreateGroup, GOVERNS, for_administrators, handle_create_group)
METHOD_OF(Group, HandOver, GOVERNS, for_administrators, handle_hand_over)

METHOD_OF(Monitor, GetStatus, READS, for_users, handle_get_status)
METHOD_OF(Monitor, GetHealth, READS, for_anybody, handle_get_health)
METHOD_OF(Monitor, GetMetrics, READS, for_users, handle_get_metrics)
METHOD_OF(Monitor, ListSettings, READS, for_users, handle_list_settings)
METHOD_OF(Clock, SetClock, ADMINISTERS, for_administrators, handle_set_clock)
METHOD_OF(ClockWatch, ConfirmClock, GOVERNS, for_administrators, handle_confirm_clock)

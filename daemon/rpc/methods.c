#include "daemon/rpc/methods.h"

#include "daemon/handlers/handlers.h"
#include "lib/base/suggestion.h"

static const Method methods[] = {
    {"ReportEvents", METHOD_WRITES_ITEMS, handle_report_events},
    {"BeginSync", METHOD_WRITES, handle_begin_sync},
    {"EndSync", METHOD_WRITES, handle_end_sync},
    {"GetPlan", METHOD_READS, handle_get_plan},
    {"WatchPlan", METHOD_READS, handle_watch_plan},
    {"ListQueue", METHOD_READS, handle_list_queue},
    {"GetJob", METHOD_READS, handle_get_job},
    {"ListHistory", METHOD_READS, handle_list_history},
    {"GetShares", METHOD_READS, handle_get_shares},
    {"AddProject", METHOD_WRITES, handle_add_project},
    {"ChangeProject", METHOD_WRITES, handle_change_project},
    {"MoveProject", METHOD_WRITES, handle_move_project},
    {"RemoveProject", METHOD_WRITES, handle_remove_project},
    {"AddUser", METHOD_WRITES, handle_add_user},
    {"ChangeUser", METHOD_WRITES, handle_change_user},
    {"MoveUser", METHOD_WRITES, handle_move_user},
    {"RemoveUser", METHOD_WRITES, handle_remove_user},
    {"AddUsage", METHOD_WRITES, handle_add_usage},
    {"ReverseUsage", METHOD_WRITES, handle_reverse_usage},
    {"AddEntry", METHOD_WRITES, handle_add_entry},
    {"ReverseEntry", METHOD_WRITES, handle_reverse_entry},
    {"ListEntries", METHOD_READS, handle_list_entries},
    {"ImportAwards", METHOD_WRITES, handle_import_awards},
    {"ListBalances", METHOD_READS, handle_list_balances},
    {"RefundUsage", METHOD_WRITES, handle_refund_usage},
    {"ResetValues", METHOD_WRITES, handle_reset_values},
    {"ImportTree", METHOD_WRITES, handle_import_tree},
    {"ImportHistory", METHOD_WRITES, handle_import_history},
    {"RunJeopardy", METHOD_WRITES, handle_run_jeopardy},
    {"ListClosings", METHOD_READS, handle_list_closings},
    {"WaivePenalty", METHOD_WRITES, handle_waive_penalty},
    {"GetForecast", METHOD_READS, handle_get_forecast},
    {"GetStatement", METHOD_READS, handle_get_statement},
    {"GetReport", METHOD_READS, handle_get_report},
    {"ListLimits", METHOD_READS, handle_list_limits},
    {"SetLimits", METHOD_WRITES, handle_set_limits},
    {"ExpediteJob", METHOD_WRITES, handle_expedite_job},
    {"ListBookings", METHOD_READS, handle_list_bookings},
    {"AddBooking", METHOD_WRITES, handle_add_booking},
    {"RemoveBooking", METHOD_WRITES, handle_remove_booking},
    {"ListPartitions", METHOD_READS, handle_list_partitions},
    {"AddPartition", METHOD_WRITES, handle_add_partition},
    {"ChangePartition", METHOD_WRITES, handle_change_partition},
    {"MovePartition", METHOD_WRITES, handle_move_partition},
    {"RemovePartition", METHOD_WRITES, handle_remove_partition},
    {"ListClasses", METHOD_READS, handle_list_classes},
    {"AddClass", METHOD_WRITES, handle_add_class},
    {"ChangeClass", METHOD_WRITES, handle_change_class},
    {"RemoveClass", METHOD_WRITES, handle_remove_class},
    {"ListDomains", METHOD_READS, handle_list_domains},
    {"AddDomain", METHOD_WRITES, handle_add_domain},
    {"ChangeDomain", METHOD_WRITES, handle_change_domain},
    {"RemoveDomain", METHOD_WRITES, handle_remove_domain},
    {"GetStatus", METHOD_READS, handle_get_status},
    {"ListSettings", METHOD_READS, handle_list_settings},
    {"SetClock", METHOD_WRITES, handle_set_clock},
};

const Method *method_find(const char *name, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (strcmp(name, methods[i].name) == 0) {
            return &methods[i];
        }
    }
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        suggestion_consider(&suggestion, methods[i].name);
    }
    error_set(error, ERROR_UNIMPLEMENTED, "fairshared %s has no method '%s'", FAIRSHARED_VERSION,
              name);
    suggestion_explain(&suggestion, "check the name, or upgrade the daemon", error);
    return NULL;
}

const ProtobufCMethodDescriptor *method_descriptor(const Method *method)
{
    return protobuf_c_service_descriptor_get_method_by_name(&fairshare__v1__service__descriptor,
                                                            method->name);
}

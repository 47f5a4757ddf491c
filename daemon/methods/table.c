/* Turns the rows of table.h into the table of methods. */
#include "daemon/auth/guards.h"
#include "daemon/commit/site_settings.h"
#include "daemon/methods/handlers.h"

/* Each handler gets an adapter that has the type Handler. */
#define METHOD(name, kind, guard)                                                                  \
    static bool run_##name(Call *call, void *part)                                                 \
    {                                                                                              \
        (void)part;                                                                                \
        return handle_##name(call, call->request, call->response);                                 \
    }
#define METHOD_OF(Part, name, kind, guard)                                                         \
    static bool run_##name(Call *call, void *part)                                                 \
    {                                                                                              \
        return handle_##name(call, call->request, call->response, part);                           \
    }
#include "daemon/methods/table.h"
#undef METHOD
#undef METHOD_OF

/* The member of `parts` that has the type. A row that names any other type does not compile. */
/* clang-format off */
#define PART_OF_TYPE(Part) _Generic((Part *)NULL,                                                  \
    Analysis *: &parts->analysis,                                                                  \
    StatusPage *: &parts->status_page,                                                             \
    Monitor *: &parts->monitor,                                                                    \
    Authenticator *: parts->authenticator,                                                         \
    Backup *: parts->backup,                                                                       \
    Clock *: parts->clock,                                                                         \
    ClockWatch *: parts->clock_watch,                                                              \
    Counters *: parts->counters,                                                                   \
    Group *: parts->group,                                                                         \
    Listings *: parts->listings,                                                                   \
    Plans *: parts->plans,                                                                         \
    Readers *: parts->readers)
/* clang-format on */

void methods_register(MethodTable *table, MethodParts *parts)
{
    Method rows[] = {
#define METHOD(name, kind, guard) {#name, METHOD_##kind, guard, run_##name, .part = NULL},
#define METHOD_OF(Part, name, kind, guard)                                                         \
    {#name, METHOD_##kind, guard, run_##name, .part = PART_OF_TYPE(Part)},
#include "daemon/methods/table.h" /* a second time, for the rows themselves */
#undef METHOD
#undef METHOD_OF
        /* The daemon's own commands, which no client can call, are named after their messages.
         * METHOD_REPORTS keeps a time zone's hundreds of UTC offsets out of the audit log. */
        {"SettingsChange", METHOD_ADMINISTERS, for_administrators, site_settings_change,
         .request_type = &fairshare__v1__settings_change__descriptor},
        {"ClockStep", METHOD_ADMINISTERS, for_administrators, clock_step_apply, parts->clock,
         .request_type = &fairshare__v1__clock_step__descriptor},
        {"ZoneTable", METHOD_REPORTS, for_administrators, zone_tables_set,
         .request_type = &fairshare__v1__zone_table__descriptor},
    };
    for (Method *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (row->request_type == NULL) {
            const ProtobufCMethodDescriptor *method =
                protobuf_c_service_descriptor_get_method_by_name(
                    &fairshare__v1__service__descriptor, row->name);
            row->request_type = method->input;
            row->response_type = method->output;
        }
        ARRAY_PUSH(table->rows, *row);
    }
}

/* Turns the rows of table.h into the table of methods. */
#include "daemon/auth/guards.h"
#include "daemon/commit/site_settings.h"
#include "daemon/commit/zone_tables.h"
#include "daemon/methods/handlers.h"
#include "daemon/timekeeping/clock_watch.h"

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

static void add_method(MethodTable *table, Method method)
{
    const ProtobufCMethodDescriptor *descriptor = protobuf_c_service_descriptor_get_method_by_name(
        &fairshare__v1__service__descriptor, method.name);
    method.request_type = descriptor->input;
    method.response_type = descriptor->output;
    ARRAY_PUSH(table->rows, method);
}

/* A command that the daemon issues itself is named after its message. No client can call it. */
static void add_internal_command(MethodTable *table, const ProtobufCMessageDescriptor *type,
                                 MethodKind kind, Handler *handler, void *part)
{
    Method method = {type->short_name, kind, for_administrators,
                     handler,          part, .request_type = type};
    ARRAY_PUSH(table->rows, method);
}

void methods_register(MethodTable *table, MethodParts *parts)
{
    const Method rows[] = {
#define METHOD(name, kind, guard) {#name, METHOD_##kind, guard, run_##name, .part = NULL},
#define METHOD_OF(Part, name, kind, guard)                                                         \
    {#name, METHOD_##kind, guard, run_##name, .part = PART_OF_TYPE(Part)},
#include "daemon/methods/table.h" /* a second time, for the rows themselves */
#undef METHOD
#undef METHOD_OF
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        add_method(table, rows[i]);
    }
    add_internal_command(table, &fairshare__v1__settings_change__descriptor, METHOD_ADMINISTERS,
                         site_settings_change, NULL);
    add_internal_command(table, &fairshare__v1__clock_step__descriptor, METHOD_ADMINISTERS,
                         clock_step_apply, parts->clock);
    /* METHOD_REPORTS keeps a time zone's hundreds of UTC offsets out of the audit log. */
    add_internal_command(table, &fairshare__v1__zone_table__descriptor, METHOD_REPORTS,
                         zone_tables_set, NULL);
}

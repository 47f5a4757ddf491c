#include "daemon/api/messages.h"
#include "daemon/methods/handlers.h"
#include "daemon/store/access.h"

static const ProtobufCMessage *report_audit(Database *database, const void *filter, Arena *arena)
{
    return &audit_read(database, filter, arena)->base;
}

bool handle_list_audit(Call *call, Readers *readers)
{
    const Fairshare__V1__ListAuditRequest *request = call->request;
    AuditFilter filter = {.request = request};
    if (!page_start_of(request->page_token, &filter.before_sequence, call->error) ||
        !page_size_of(request->page_size, &filter.page_size, call->error)) {
        return false;
    }
    readers_answer(readers, call, report_audit, &filter, sizeof(filter));
    return true;
}

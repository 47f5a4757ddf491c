#include <inttypes.h>

#include "daemon/methods/handlers.h"
#include "daemon/store/usage.h"
#include "lib/engine/commands/charges.h"

static void report_charge_id(Call *call, void *unused)
{
    (void)unused;
    Fairshare__V1__AddUsageResponse *response = call->response;
    response->id = manual_charge_last_id(call->database);
}

bool handle_add_usage(Call *call)
{
    const Fairshare__V1__AddUsageRequest *request = call->request;
    const ShareNode *membership =
        membership_require(call->site, request->project, request->user, call->error);
    const Domain *domain = membership != NULL ? call_domain(call, request->domain) : NULL;
    ManualCharge charge = {
        .amount = request->amount, .time = engine_now(call->engine), .reason = request->reason};
    if (domain == NULL ||
        (text_is_given(request->date) &&
         !calendar_parse_date(&domain->calendar, request->date, &charge.time, call->error)) ||
        !manual_charge_add(call->engine, membership, domain, charge, call->error)) {
        return false;
    }
    call_continue(call, report_charge_id, NULL);
    return true;
}

bool handle_reverse_usage(Call *call)
{
    const Fairshare__V1__ReverseUsageRequest *request = call->request;
    Fairshare__V1__ReverseUsageResponse *response = call->response;
    ManualCharge charge;
    if (!manual_charge_find_reversible(call->database, call->engine, request->id, &charge)) {
        return FAIL(call->error, ERROR_NOT_FOUND,
                    "there is no manual charge %" PRId64
                    ", or it has been reversed; see the project's statement",
                    request->id);
    }
    response->amount = charge.amount;
    charge.reason = request->reason;
    manual_charge_reverse(call->engine, request->id, charge);
    return true;
}

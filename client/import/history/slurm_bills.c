#include "client/import/history/slurm_bills.h"

/* A free job may come some time before the first that is not. */
#define MARGIN (90 * SECONDS_PER_DAY)

/* The start of 2021. Slurm had stated `billing` for three years by then. */
#define STATED_EVERYWHERE_SINCE 1609459200

static void note_stated_at(SlurmBills *bills, int64_t time)
{
    bills->stated_since = amount_given(amount_min(time, amount_or(bills->stated_since, time)));
}

void slurm_bills_note(SlurmBills *bills, const Fairshare__V1__PastRun *run)
{
    bool has_billing = text_is_given(run->billing_rate);
    if (has_billing) {
        note_stated_at(bills, amount_min(run->start_time - MARGIN, STATED_EVERYWHERE_SINCE));
    }
    bills->with_qos += text_is_given(run->qos);
    bills->billed_without_qos += has_billing && !text_is_given(run->qos);
    bills->with_only_cores += run->only_cores && !has_billing;
}

bool slurm_bills_ask(SlurmBills *bills, const char *cluster, Error *error)
{
    bool has_answered = usage_factors_ask(&bills->factors, cluster, error);
    if (has_answered && cluster[0] != '\0') {
        note_stated_at(bills, STATED_EVERYWHERE_SINCE);
    }
    return has_answered;
}

void slurm_bills_complete(SlurmBills *bills, Fairshare__V1__PastRun *run)
{
    bool is_stated = bills->stated_since.given && run->start_time >= bills->stated_since.value;
    if (is_stated && !run->only_cores && !text_is_given(run->billing_rate)) {
        run->billing_rate = "0";
        bills->made_free++;
    }
    const char *factor = usage_factor_at(&bills->factors, run->qos, run->start_time);
    if (factor != NULL) {
        run->usage_factor = (char *)factor;
    }
}

void slurm_bills_free(SlurmBills *bills)
{
    usage_factors_free(&bills->factors);
}

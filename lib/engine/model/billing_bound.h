/* The most that a pending job can be billed, wherever a plan starts it. See node_billing.h.
 *
 * It is exact where the eligible nodes are alike, and otherwise an upper bound. It counts nodes
 * that are down too, so that draining one changes nothing. */
#pragma once

#include "lib/engine/model/resource_request.h"

/* As billable_rate. The first call works it out, and the request keeps it. */
BillingRate resource_request_most_rate(const ResourceRequest *request);

/* Call it when the partition's weights have changed. */
void resource_requests_forget_rates(ResourceRequests *requests);

/* Call it when the eligible nodes have changed. Returns whether a rate that was kept has. */
bool resource_request_renew_rate(ResourceRequest *request);

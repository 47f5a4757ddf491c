#include "tests/benchmark/site/listing.h"

#include "lib/common/amount.h"

enum {
    PAGE_JOBS = 10000
};

bool listing_read(Caller *caller, int64_t limit)
{
    Fairshare__V1__ListQueueRequest request = FAIRSHARE__V1__LIST_QUEUE_REQUEST__INIT;
    request.limit = limit;
    request.page_size = PAGE_JOBS;
    Fairshare__V1__ListQueueResponse *page = call(caller, &request);
    int64_t count = 0;
    int64_t expected = 0;
    bool is_in_order = true;
    while (page != NULL) {
        expected = limit > 0 ? amount_min(limit, page->pending_jobs) : page->pending_jobs;
        for (size_t i = 0; i < page->n_jobs; i++) {
            is_in_order &= page->jobs[i]->position == ++count;
        }
        if (page->next_page_token[0] == '\0') {
            response_free(page);
            return (is_in_order && count == expected) ||
                   FAIL(caller->error, ERROR_INTERNAL, "a listing is out of order or incomplete");
        }
        request.page_token = page->next_page_token;
        Fairshare__V1__ListQueueResponse *next = call(caller, &request);
        response_free(page);
        page = next;
    }
    return false;
}

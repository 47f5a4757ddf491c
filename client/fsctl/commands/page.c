/* page. */
#include "client/fsctl/command.h"

/* The link has standard output to itself, so that it can be handed to a browser. */
static void print_link(const Session *session, const void *response)
{
    (void)session;
    const Fairshare__V1__GetPageLinkResponse *page = response;
    fputs("Open this link within 5 minutes. It works once, and signs in as you.\n", stderr);
    puts(page->link);
}

const Command page_commands[] = {
    {
        .name = "page",
        .summary = "Print a link that signs you in to the status page.",
        .details = "The link works once, within 5 minutes. The page then shows what you may see, "
                   "for 12 hours, and can change nothing.",
        .examples = "fsctl page\n",
        .request = REQUEST(get_page_link),
        .print = print_link,
    },
    {0},
};

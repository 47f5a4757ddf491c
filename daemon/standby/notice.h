/* What a member tells its clients and its log of who leads, and why it does not. */
#pragma once

#include <fairshare/v1/frame.pb-c.h>

#include "lib/engine/model/entity.h"

struct Group;

/* Empty when zeroed. */
typedef struct {
    Fairshare__V1__NotLeading message; /* for each response, while it does not lead */
    Error reason;                      /* the message's text */
    char leader[NAME_LENGTH_MAX + 1];
    char leader_address[320];
    Error logged;
} Notice;

/* Brings the notice up to date, and logs what has changed. */
void notice_review(struct Group *group);

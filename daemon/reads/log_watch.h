/* Notices when an outside program's read keeps the write-ahead log from being reset. The daemon
 * cannot end such a read, only tell of it. */
#pragma once

struct Daemon;

/* Call each second, with no batch open. Sets or clears daemon->log_warning. */
void log_watch_review(struct Daemon *daemon);

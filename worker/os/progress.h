/* worker/os/progress.h: one progress bar on standard error, for a command's main thread.
 *
 * It shows only on a terminal, and only once the work has taken half a second. */
#ifndef WORKER_OS_PROGRESS_H
#define WORKER_OS_PROGRESS_H

#include <stdint.h>

/* `total` is in any unit of work, or 0 if unknown. `noun` names what is counted, as in "events". */
void progress_start(const char *noun, uint64_t total);
/* `done` is in the unit of the total, and `count` is shown with its rate. Cheap enough for every item. */
void progress_update(uint64_t done, uint64_t count);
/* Erases the bar until the next update. Call it before printing anything. */
void progress_hide(void);
void progress_stop(void);

#endif

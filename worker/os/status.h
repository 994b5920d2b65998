/* worker/os/status.h: the exit status of the program. */
#ifndef WORKER_OS_STATUS_H
#define WORKER_OS_STATUS_H

enum status {
    STATUS_CLEAN = 0,
    STATUS_FINDINGS = 1,
    STATUS_FAILED = 2,
};

#endif

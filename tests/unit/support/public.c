#include "tests/unit/support/public.h"

#include <stdio.h>
#include <unistd.h>

#include "tests/unit/support/trial.h"
#include "worker/cli/common.h"

void public_vectors(const char *name, struct buf *out)
{
    const char *folder = getenv("LOOPSEAL_TEST_DATA");
    char path[4096];
    struct error err;
    snprintf(path, sizeof path, "%s/vectors/%s", folder ? folder : "../shared/data", name);
    if (access(path, F_OK) != 0) {
        print_message("public data is absent: %s\n", path);
        skip();
    }
    if (!file_read(path, INT32_MAX, out, &err))
        fail_msg("%s", err.message);
}

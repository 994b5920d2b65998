/* Public test vectors, which are not in the repository. LOOPSEAL_TEST_DATA names their folder. */
#ifndef TESTS_UNIT_SUPPORT_PUBLIC_H
#define TESTS_UNIT_SUPPORT_PUBLIC_H

#include "core/base/buf.h"

/* Appends the bytes of vectors/<name>, or skips the test, visibly, if it is absent. */
void public_vectors(const char *name, struct buf *out);

#endif

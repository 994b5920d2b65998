/* tests/fuzz/oracle.h: what must hold for any input, beyond not crashing. Each check aborts if it fails. */
#ifndef TESTS_FUZZ_ORACLE_H
#define TESTS_FUZZ_ORACLE_H

#include <stdio.h>

#include "schema/message/decode.h"

#define REQUIRE(condition)                                                                                   \
    ((condition) ? (void)0                                                                                   \
                 : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* One for the whole run, which knows only the built-in schema. */
struct decoder *oracle_decoder(void);
/* The event can be stored, and reads back with the same leaf from JSON and from Avro. */
void oracle_accepted(const struct event *e);
/* The error has a code and a message that can be stored. */
void oracle_rejected(const struct error *err);

#endif

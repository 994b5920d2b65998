/* The benchmark's own program. Each command takes plain words, and prints JSON for tests/bench/bench.py. */
#ifndef TESTS_BENCH_TOOL_TOOL_H
#define TESTS_BENCH_TOOL_TOOL_H

#include <stdint.h>

void command_describe(char **words);
void command_produce(char **words);
void command_consume(char **words);
void command_latency(char **words);
void command_copy(char **words);
void command_cache(char **words);
void command_shape(char **words);
void command_delay(char **words);
void command_measure(char **words);

__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);
uint32_t number_of(const char *word);
/* Tells the driver how many messages are done, so that it can leave out the start. */
void report_progress(uint64_t done);

#endif

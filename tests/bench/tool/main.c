#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/text.h"
#include "tests/bench/tool/tool.h"
#include "worker/os/system.h"

void die(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
    exit(2);
}

uint32_t number_of(const char *word)
{
    int64_t value;
    if (!text_to_int(slice_of(word), &value) || value < 1 || value > UINT32_MAX)
        die("%s is not a positive number", word);
    return (uint32_t)value;
}

void report_progress(uint64_t done)
{
    printf("%" PRIu64 "\n", done);
    fflush(stdout);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* A child's peak memory starts at its parent's, so the parent has to be smaller than Python is. */
void command_measure(char **words)
{
    int64_t start = system_us();
    pid_t child = fork();
    if (child == 0) {
        execv(words[0], words);
        die("cannot run %s", words[0]);
    }
    int status;
    struct rusage used;
    if (child < 0 || wait4(child, &status, 0, &used) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) > 1)
        die("%s failed", words[0]);
    printf("{\"seconds\":%f,\"cpu\":%f,\"memory\":%ld}\n", (double)(system_us() - start) / 1e6,
           seconds_of(used.ru_utime) + seconds_of(used.ru_stime), used.ru_maxrss * 1024);
}

static const struct {
    const char *name, *usage;
    int words;
    void (*run)(char **words);
} commands[] = {
    {"describe", "RECORDS", 1, command_describe},
    {"produce", "BROKERS TOPIC avro|json RECORDS OPEN", 5, command_produce},
    {"consume", "BROKERS TOPIC MESSAGES", 3, command_consume},
    {"latency", "BROKERS TOPIC ADVISORIES_TOPIC RECORDS RATE", 5, command_latency},
    {"copy", "DATABASE AUDIT RECORDS", 3, command_copy},
    {"cache", "RECORDS", 1, command_cache},
    {"shape", "NAME RECORDS", 2, command_shape},
    {"delay", "PORT ROUND_TRIP_MS", 2, command_delay},
    {"measure", "PROGRAM [WORD]...", 1, command_measure},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (argc >= 2 + commands[i].words && strcmp(argv[1], commands[i].name) == 0) {
            commands[i].run(argv + 2);
            return fclose(stdout) == 0 ? 0 : 2;
        }
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stderr, "usage: %s %s %s\n", argv[0], commands[i].name, commands[i].usage);
    return 2;
}

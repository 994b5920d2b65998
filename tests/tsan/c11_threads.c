/* tests/tsan/c11_threads.c: C11 threads on top of POSIX threads, linked in for `make system-tsan`.
 *
 * librdkafka uses <threads.h>, which glibc implements with calls that ThreadSanitizer cannot intercept. It
 * would crash in threads that it never saw start, and miss the order that librdkafka's locks give. glibc's
 * C11 types have the layout of their POSIX counterparts. */
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <threads.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

static int outcome(int code)
{
    return code == 0 ? thrd_success : code == ETIMEDOUT ? thrd_timedout : thrd_error;
}

struct launch {
    thrd_start_t function;
    void *argument;
};

static void *enter(void *context)
{
    struct launch launch = *(struct launch *)context;
    free(context);
    return (void *)(intptr_t)launch.function(launch.argument);
}

int thrd_create(thrd_t *thread, thrd_start_t function, void *argument)
{
    struct launch *launch = malloc(sizeof *launch);
    if (!launch)
        return thrd_nomem;
    *launch = (struct launch){function, argument};
    int code = pthread_create(thread, NULL, enter, launch);
    if (code)
        free(launch);
    return outcome(code);
}

int thrd_join(thrd_t thread, int *result)
{
    void *value = NULL;
    int code = pthread_join(thread, &value);
    if (result)
        *result = (int)(intptr_t)value;
    return outcome(code);
}

int thrd_detach(thrd_t thread)
{
    return outcome(pthread_detach(thread));
}

void call_once(once_flag *flag, void (*function)(void))
{
    pthread_once((pthread_once_t *)flag, function);
}

int mtx_lock(mtx_t *mutex)
{
    return outcome(pthread_mutex_lock((pthread_mutex_t *)mutex));
}

int mtx_unlock(mtx_t *mutex)
{
    return outcome(pthread_mutex_unlock((pthread_mutex_t *)mutex));
}

void mtx_destroy(mtx_t *mutex)
{
    pthread_mutex_destroy((pthread_mutex_t *)mutex);
}

int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    return outcome(pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex));
}

int cnd_timedwait(cnd_t *restrict condition, mtx_t *restrict mutex, const struct timespec *restrict until)
{
    return outcome(pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, until));
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* The list of sources, and the calls that go to each of them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "source.h"

#include <poll.h>
#include <signal.h>

#include "output.h"

#define SOURCE(name) extern const struct source name##_source;
#include "source_list.h"
#undef SOURCE

const struct source *const sources[] = {
#define SOURCE(name) &name##_source,
#include "source_list.h"
#undef SOURCE
    NULL,
};

static uint32_t running; /* 1 << i for each source that runs in place of a command */
static volatile sig_atomic_t told_to_stop;

bool sources_settle(struct options *options)
{
    for (size_t i = 0; sources[i]; i++)
        if (sources[i]->settle && sources[i]->settle(options))
            running |= 1U << i;
    return running != 0;
}

static void on_stop(int signal)
{
    (void)signal;
    told_to_stop = 1;
}

/* A second signal finds the default action, and so ends a source that is stuck. */
static void catch_stop_signals(void)
{
    static const int stop_signals[] = {SIGHUP, SIGINT, SIGTERM};
    struct sigaction action = {.sa_handler = on_stop, .sa_flags = SA_RESETHAND};
    struct sigaction before;

    for (size_t i = 0; i < sizeof stop_signals / sizeof *stop_signals; i++) {
        sigaction(stop_signals[i], &action, &before);
        if (stop_signals[i] == SIGHUP && before.sa_handler == SIG_IGN) /* under nohup */
            sigaction(SIGHUP, &before, NULL);
    }
}

bool sources_prepare(const struct recording *recording)
{
    if (!recording->ring)
        catch_stop_signals();
    for (size_t i = 0; sources[i]; i++)
        if (sources[i]->prepare && !sources[i]->prepare(recording))
            return false;
    return true;
}

void sources_start(const struct recording *recording)
{
    for (size_t i = 0; sources[i]; i++)
        if (sources[i]->start)
            sources[i]->start(recording);
}

int sources_run(const struct recording *recording)
{
    int status = 0;

    for (size_t i = 0; sources[i] && !status; i++)
        if ((running & 1U << i) && sources[i]->run)
            status = sources[i]->run(recording);
    return status;
}

void sources_poll(const struct recording *recording)
{
    for (size_t i = 0; sources[i]; i++)
        if (sources[i]->poll)
            sources[i]->poll(recording);
}

bool sources_take(const struct call *call)
{
    for (size_t i = 0; sources[i]; i++)
        if (sources[i]->take && sources[i]->take(call))
            return true;
    return false;
}

void sources_observe(struct call *call)
{
    for (size_t i = 0; sources[i]; i++)
        if (sources[i]->observe)
            sources[i]->observe(call);
}

uint64_t sources_redact(struct call *call)
{
    uint64_t tags = 0;

    for (size_t i = 0; sources[i]; i++) {
        if (sources[i]->redact)
            sources[i]->redact(call);
        tags |= sources[i]->tags;
    }
    return tags;
}

void sources_stop(const struct recording *recording)
{
    for (size_t i = 0; sources[i]; i++)
        if (sources[i]->stop)
            sources[i]->stop(recording);
}

bool source_must_stop(void)
{
    const struct capture *capture = output_main();

    return told_to_stop || capture->reader_left ||
           (!capture->regular && poll(&(struct pollfd){capture->fd, 0, 0}, 1, 0) > 0);
}

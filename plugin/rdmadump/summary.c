/* Tells the user what was recorded, what was lost, and why there may be nothing.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "summary.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "output.h"
#include "submit.h"

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static const char *cause_of_loss(const struct recording *recording, int error)
{
    if (!error && !recording->ring)
        return "they came faster than they could be written, or while a probe was preempted";
    if (error == EPIPE)
        return "the reader went away";
    return error ? strerror(error) : "the disk or the reader did not keep up (see --max-stall)";
}

void summary_warn_once(const struct recording *recording)
{
    static bool warned;
    int error = output_main()->error;

    if (!warned && !recording->options->extcap && (error || recording->ring->lost)) {
        warned = true;
        warnx("the capture will be incomplete: %s; the command goes on",
              cause_of_loss(recording, error));
    }
}

static const char *cause_of_nothing(const struct recording *recording)
{
    if (recording->warned ||
        (recording->ring && (recording->ring->isolated || recording->ring->deeply_bound)))
        return "see above";
    if (submit_counts().filtered)
        return "no call matched --verbs, --exclude or --failures";
    if (recording->options->input)
        return "the capture has no records";
    if (!recording->ring)
        return "no RDMA call or MAD was seen; posting and polling go past the kernel";
    if (!recording->ring->loaded)
        return "the command did not load the recording library; is it a static or setuid program, "
               "or for another architecture?";
    if (recording->ring->opened)
        return "an RDMA device was opened, but no call was made on it";
    if (access("/dev/infiniband", F_OK) != 0)
        return "this host has no RDMA device: /dev/infiniband is missing (are ib_uverbs and "
               "ib_umad loaded, and passed into the container?)";
    return "the command opened no RDMA device, or left that to a program that cannot be recorded: "
           "one that is static or setuid, or runs as another user, in a container or on another "
           "host";
}

/* The host's state is what was asked for only when nothing else is recorded. */
static uint64_t records_of(const struct recording *recording, const struct output_summary *summary)
{
    bool state_alone =
        recording->ring ? recording->options->own_command : !recording->options->attached;

    return summary->total.finished + summary->total.unfinished +
           (state_alone ? summary->total.background : 0);
}

static void print_count(const struct recording *recording, const struct output_summary *summary)
{
    uint64_t records = records_of(recording, summary);
    const char *path = output_main()->path;
    struct submit_counts counts = submit_counts();
    char failed[40] = "", hanging[40] = "", outcomes[96] = "";

    if (counts.failed)
        snprintf(failed, sizeof failed, "%" PRIu64 " failed", counts.failed);
    if (counts.hanging)
        snprintf(hanging, sizeof hanging, "%" PRIu64 " unfinished", counts.hanging);
    if (*failed || *hanging)
        snprintf(outcomes, sizeof outcomes, " (%s%s%s)", failed, *failed && *hanging ? ", " : "",
                 hanging);
    if (summary->files > 1 || (path && access(path, F_OK) != 0))
        warnx("%" PRIu64 " record%s%s written; %u file%s kept for %s", records, plural(records),
              outcomes, summary->files, plural(summary->files), recording->options->file);
    else
        warnx("%" PRIu64 " record%s%s written to %s", records, plural(records), outcomes,
              path ? path : "standard output");
}

static void print_escapes(const struct ring *ring)
{
    unsigned isolated = ring->isolated, deeply_bound = ring->deeply_bound;

    if (isolated)
        warnx("not recorded: %u program%s started in another IPC namespace; start rdmadump inside "
              "it, or use --all",
              isolated, plural(isolated));
    if (deeply_bound)
        warnx("not recorded: %u use%s of a library that was loaded with RTLD_DEEPBIND, and goes "
              "past another preloaded library; use --all",
              deeply_bound, plural(deeply_bound));
}

void summary_print(const struct recording *recording, bool staying)
{
    const struct options *options = recording->options;
    struct output_summary summary = output_summarise();
    bool any = records_of(recording, &summary) != 0;

    /* Wireshark shows whatever is said here as an error, and stopping the capture is none. */
    if (options->extcap && summary.error == EPIPE)
        return;
    if (recording->ring)
        print_escapes(recording->ring);
    if (any && !options->quiet)
        print_count(recording, &summary);
    if (summary.total.lost)
        warnx("%" PRIu64 " record%s lost: %s", summary.total.lost, plural(summary.total.lost),
              options->input && !summary.error ? "when the capture was made, or since"
                                               : cause_of_loss(recording, summary.error));
    else if (summary.error && summary.error != EPIPE)
        warnx("the capture is incomplete: %s", strerror(summary.error));
    else if (!any && !staying && !(options->extcap && options->attached) &&
             !(recording->ring && recording->ring->not_started))
        warnx("nothing was recorded: %s", cause_of_nothing(recording));
    if (staying && !options->extcap)
        warnx("the command left processes running; process %d records them until they end or it "
              "is sent SIGTERM",
              (int)getpid());
}

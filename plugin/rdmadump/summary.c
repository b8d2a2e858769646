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

static const char *cause_of_loss(int error)
{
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
        warnx("the capture will be incomplete: %s; the command goes on", cause_of_loss(error));
    }
}

static const char *cause_of_nothing(const struct recording *recording)
{
    if (recording->warned)
        return "see above";
    if (submit_filtered())
        return "no call matched --verbs, --exclude or --failures";
    if (!recording->ring)
        return "no RDMA call or MAD was seen";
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

static void print_count(const struct recording *recording, const struct output_summary *summary)
{
    uint64_t records = summary->total.finished + summary->total.unfinished +
                       (recording->ring ? 0 : summary->total.background);
    const char *path = output_main()->path;
    char unfinished[48] = "";

    if (summary->total.unfinished)
        snprintf(unfinished, sizeof unfinished, " (%" PRIu64 " unfinished)",
                 summary->total.unfinished);
    if (summary->files > 1 || (path && access(path, F_OK) != 0))
        warnx("%" PRIu64 " record%s%s written; %u file%s kept for %s", records, plural(records),
              unfinished, summary->files, plural(summary->files), recording->options->file);
    else
        warnx("%" PRIu64 " record%s%s written to %s", records, plural(records), unfinished,
              path ? path : "standard output");
}

void summary_print(const struct recording *recording, bool staying)
{
    const struct options *options = recording->options;
    struct output_summary summary = output_summarise();
    bool any = summary.total.finished || summary.total.unfinished ||
               (!recording->ring && summary.total.background);

    /* Wireshark shows whatever is said here as an error, and stopping the capture is none. */
    if (options->extcap && summary.error == EPIPE)
        return;
    if (any && !options->quiet)
        print_count(recording, &summary);
    if (summary.total.lost)
        warnx("%" PRIu64 " record%s lost: %s", summary.total.lost, plural(summary.total.lost),
              cause_of_loss(summary.error));
    else if (!any && !staying && !(recording->ring && recording->ring->not_started))
        warnx("nothing was recorded: %s", cause_of_nothing(recording));
    if (staying && !options->extcap)
        warnx("the command left processes running; process %d records them until they end or it "
              "is sent SIGTERM",
              (int)getpid());
}

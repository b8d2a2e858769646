/* Reads a capture, and takes its records through the same filter and redaction as new ones.
 *
 * Nothing is copied that was not understood, since it could hold keys.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rewrite.h"

#include <err.h>
#include <inttypes.h>
#include <pcap/pcap.h>
#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"
#include "source.h"
#include "submit.h"
#include "summary.h"

struct call_identity {
    uint64_t process, call;
};

static void *shown_unfinished; /* a tree of call identities */

static int compare_calls(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct call_identity));
}

/* The end of a call that was written as unfinished must be written too, whatever the filter. */
static void rewrite_call(struct call *call, uint64_t time)
{
    struct call_identity identity = {call->header->process, call->header->call};
    bool shown = tfind(&identity, &shown_unfinished, compare_calls) != NULL;

    if (!submit_recorded(call, shown, time) || shown || !(call->header->flags & RECORD_UNFINISHED))
        return;

    struct call_identity *kept = malloc(sizeof *kept);
    if (!kept || !tsearch(memcpy(kept, &identity, sizeof *kept), &shown_unfinished, compare_calls))
        err(EXIT_OWN_ERROR, NULL);
}

static bool rewrite_frame(const struct pcap_pkthdr *packet, const uint8_t *frame)
{
    static _Alignas(8) uint8_t copy[RECORD_MAX_FRAME];
    static struct call call;
    uint64_t time = (uint64_t)packet->ts.tv_sec * NS_PER_S + (uint64_t)packet->ts.tv_usec;

    if (packet->caplen > sizeof copy ||
        !call_from_frame(&call, memcpy(copy, frame, packet->caplen), packet->caplen))
        return false;
    if (call.header->kind == RECORD_LOST)
        capture_copy_lost(output_main(), &call, time);
    else
        rewrite_call(&call, time);
    return true;
}

static bool is_same_file(FILE *input, const char *output)
{
    struct stat from, to;

    return fstat(fileno(input), &from) == 0 && S_ISREG(from.st_mode) &&
           (output ? stat(output, &to) : fstat(STDOUT_FILENO, &to)) == 0 &&
           from.st_dev == to.st_dev && from.st_ino == to.st_ino;
}

static pcap_t *open_input(const struct options *options)
{
    char reason[PCAP_ERRBUF_SIZE];
    FILE *file = strcmp(options->input, "-") == 0 ? stdin : fopen(options->input, "rbe");

    if (!file)
        err(EXIT_OWN_ERROR, "cannot read %s", options->input);
    if (is_same_file(file, options->file))
        errx(EXIT_OWN_ERROR, "%s cannot be rewritten in place; give -w another name",
             options->input);

    pcap_t *input =
        pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO, reason);
    if (!input)
        errx(EXIT_OWN_ERROR,
             "cannot read %s: %s; if it is compressed, use zcat FILE | rdmadump -r -",
             options->input, reason);
    if (pcap_datalink(input) != RECORD_LINKTYPE)
        errx(EXIT_OWN_ERROR, "%s was not made by rdmadump: it holds packets of link type %d",
             options->input, pcap_datalink(input));
    return input;
}

int rewrite(const struct options *options)
{
    pcap_t *input = open_input(options);
    struct pcap_pkthdr *packet;
    const uint8_t *frame;
    uint64_t unreadable = 0;
    int outcome;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (!output_open(options, getpid()))
        return EXIT_OWN_ERROR;
    while ((outcome = pcap_next_ex(input, &packet, &frame)) == 1)
        unreadable += !rewrite_frame(packet, frame);
    if (outcome == PCAP_ERROR)
        warnx("%s was read only in part: %s", options->input, pcap_geterr(input));
    if (unreadable)
        warnx("frames left out: %" PRIu64 ", which are cut short, or are not records of this "
              "version and byte order",
              unreadable);
    submit_lost(unreadable + (outcome == PCAP_ERROR));
    pcap_close(input);
    output_flush();
    output_tidy();
    summary_print(&(struct recording){.options = options}, false);
    return outcome == PCAP_ERROR || unreadable || output_summarise().error ? EXIT_OWN_ERROR : 0;
}

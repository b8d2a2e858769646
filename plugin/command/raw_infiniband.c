/* Puts an ERF header in front of each raw InfiniBand packet.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "raw_infiniband.h"

#include "tools.h"

#include <err.h>
#include <unistd.h>

#define ERF_TYPE_INFINIBAND 21
#define ERF_VARYING_LENGTH 0x04

typedef struct {
    uint64_t time; /* little-endian, in units of 2^-32 s; the rest is big-endian */
    uint8_t type, flags;
    uint16_t record_length, loss_count, wire_length;
} erf_header;

/* Far more than the largest MTU needs. */
#define MAX_PACKET (UINT16_MAX - sizeof(erf_header))

static void write_wrapped(u_char *dumper, const struct pcap_pkthdr *raw, const u_char *bytes)
{
    static struct {
        erf_header header;
        uint8_t packet[MAX_PACKET];
    } record;
    uint32_t captured = MIN(raw->caplen, MAX_PACKET), length = MIN(raw->len, MAX_PACKET);
    /* At this precision, tv_usec holds nanoseconds. */
    uint64_t fraction = ((uint64_t)raw->ts.tv_usec << 32) / 1000000000;
    struct pcap_pkthdr wrapped = {raw->ts, sizeof(erf_header) + captured,
                                  sizeof(erf_header) + length};

    record.header = (erf_header){GUINT64_TO_LE(((uint64_t)raw->ts.tv_sec << 32) + fraction),
                                 ERF_TYPE_INFINIBAND, ERF_VARYING_LENGTH, g_htons(wrapped.caplen),
                                 .wire_length = g_htons(length)};
    memcpy(record.packet, bytes, captured);
    pcap_dump(dumper, &wrapped, (const u_char *)&record);
}

int raw_infiniband_to_erf(pcap_t *raw, bool *whole)
{
    pcap_t *erf =
        pcap_open_dead_with_tstamp_precision(DLT_ERF, UINT16_MAX, PCAP_TSTAMP_PRECISION_NANO);
    int scratch = scratch_file();
    pcap_dumper_t *dumper = pcap_dump_fopen(erf, fdopen(dup(scratch), "w"));

    *whole = dumper && pcap_loop(raw, -1, write_wrapped, (u_char *)dumper) == 0;
    if (!dumper || pcap_dump_flush(dumper) != 0 || ferror(pcap_dump_file(dumper)))
        err(EXIT_NO_VERDICT, "cannot write in %s", g_get_tmp_dir());
    pcap_dump_close(dumper);
    pcap_close(erf);
    return scratch;
}

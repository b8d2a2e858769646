/* Link type 247, which tcpdump writes on an InfiniBand port and Wireshark does not open.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_RAW_INFINIBAND_H
#define RDMASHARK_RAW_INFINIBAND_H

#include <pcap/pcap.h>

#include <stdbool.h>

/* Returns a scratch file with the same packets as ibdump writes them. `raw` must be open with
 * nanosecond precision. `whole` tells whether it could be read to its end. */
int raw_infiniband_to_erf(pcap_t *raw, bool *whole);

#endif

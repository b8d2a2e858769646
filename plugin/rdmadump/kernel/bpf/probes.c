/* The eBPF programs of rdmadump -p and --all. They only read, and the kernel removes them when
 * rdmadump's descriptors close, however it ends.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "call_probes.h"
#include "message_probes.h"
#include "own_probes.h"

char LICENSE[] SEC("license") = "GPL";

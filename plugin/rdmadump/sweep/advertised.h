/* The bits by which a node says what it can be asked.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_ADVERTISED_H
#define RDMADUMP_ADVERTISED_H

/* PortInfo's CapabilityMask: IB_PORT_CAP_* in rdma-core's iba_types.h, which is not installed. */
#define PORT_IS_SM (1U << 1)
#define PORT_HAS_SL_MAPPING (1U << 6)
#define PORT_IS_SM_DISABLED (1U << 10)
#define PORT_HAS_EXTENDED_SPEEDS (1U << 14)
#define PORT_HAS_CAPABILITY_MASK2 (1U << 15)
#define PORT_HAS_VENDOR_CLASS (1U << 20)

/* PortInfo's CapabilityMask2: IB_PORT_CAP2_* there. */
#define PORT2_HAS_PORT_INFO_EXTENDED (1U << 1)

/* The CapabilityMask of PerfMgt's ClassPortInfo: IB_PM_* there. */
#define PERF_HAS_EXTENDED_WIDTH (1U << 9)
#define PERF_HAS_EXTENDED_WIDTH_NO_IETF (1U << 10)
#define PERF_HAS_RS_FEC_COUNTERS (1U << 14)

#endif

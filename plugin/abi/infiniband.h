/* InfiniBand's own numbers, which MADs, packets and verbs share. The sections are those of the
 * InfiniBand Architecture Specification, volume 1.
 *
 * A list is a macro that calls X(identifier, number, name) for each member. It gives the
 * enumerators here, and the tables of names in base/number_names.h.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_INFINIBAND_H
#define RDMASHARK_INFINIBAND_H

#include <stdint.h>

#define ABI_ENUMERATOR(identifier, number, name) identifier = (number),

/* clang-format off */
/* PortInfo:PortState (14.2.5.6). The verbs' enum ib_port_state has the same numbers. */
#define IB_PORT_STATES(X)                                                                          \
    X(PORT_DOWN, 1, "Down")                                                                        \
    X(PORT_INIT, 2, "Init")                                                                        \
    X(PORT_ARMED, 3, "Armed")                                                                      \
    X(PORT_ACTIVE, 4, "Active")

/* PortInfo:PortPhysicalState (14.2.5.6) */
#define IB_PHYSICAL_STATES(X)                                                                      \
    X(PHYS_SLEEP, 1, "Sleep")                                                                      \
    X(PHYS_POLLING, 2, "Polling")                                                                  \
    X(PHYS_DISABLED, 3, "Disabled")                                                                \
    X(PHYS_TRAINING, 4, "PortConfigurationTraining")                                               \
    X(PHYS_LINK_UP, 5, "LinkUp")                                                                   \
    X(PHYS_ERROR_RECOVERY, 6, "LinkErrorRecovery")                                                 \
    X(PHYS_TEST, 7, "PhyTest")

/* PortInfo:NeighborMTU (14.2.5.6), and the verbs' enum ib_mtu */
#define IB_MTUS(X)                                                                                 \
    X(MTU_256, 1, "256")                                                                           \
    X(MTU_512, 2, "512")                                                                           \
    X(MTU_1024, 3, "1024")                                                                         \
    X(MTU_2048, 4, "2048")                                                                         \
    X(MTU_4096, 5, "4096")

/* SMInfo:SMState */
#define IB_SM_STATES(X)                                                                            \
    X(SM_NOT_ACTIVE, 0, "Not active")                                                              \
    X(SM_DISCOVERING, 1, "Discovering")                                                            \
    X(SM_STANDBY, 2, "Standby")                                                                    \
    X(SM_MASTER, 3, "Master")

/* The upper byte of the status of the subnet administrator's answer */
#define IB_SA_STATUSES(X)                                                                          \
    X(SA_NO_RESOURCES, 1, "the SA is out of resources")                                            \
    X(SA_INVALID_REQUEST, 2, "invalid request")                                                    \
    X(SA_NO_RECORDS, 3, "no records")                                                              \
    X(SA_TOO_MANY_RECORDS, 4, "too many records")                                                  \
    X(SA_INVALID_GID, 5, "invalid GID")                                                            \
    X(SA_TOO_FEW_COMPONENTS, 6, "too few components")                                              \
    X(SA_DENIED, 7, "request denied")                                                              \
    X(SA_OTHER_PRIORITY, 8, "another priority is suggested")

/* PathRecord:Rate (15.2.5.16), and the verbs' enum ib_rate */
#define IB_RATES(X)                                                                                \
    X(RATE_2_5_GBPS, 2, "2.5 Gb/s")                                                                \
    X(RATE_10_GBPS, 3, "10 Gb/s")                                                                  \
    X(RATE_30_GBPS, 4, "30 Gb/s")                                                                  \
    X(RATE_5_GBPS, 5, "5 Gb/s")                                                                    \
    X(RATE_20_GBPS, 6, "20 Gb/s")                                                                  \
    X(RATE_40_GBPS, 7, "40 Gb/s")                                                                  \
    X(RATE_60_GBPS, 8, "60 Gb/s")                                                                  \
    X(RATE_80_GBPS, 9, "80 Gb/s")                                                                  \
    X(RATE_120_GBPS, 10, "120 Gb/s")                                                               \
    X(RATE_14_GBPS, 11, "14 Gb/s")                                                                 \
    X(RATE_56_GBPS, 12, "56 Gb/s")                                                                 \
    X(RATE_112_GBPS, 13, "112 Gb/s")                                                               \
    X(RATE_168_GBPS, 14, "168 Gb/s")                                                               \
    X(RATE_25_GBPS, 15, "25 Gb/s")                                                                 \
    X(RATE_100_GBPS, 16, "100 Gb/s")                                                               \
    X(RATE_200_GBPS, 17, "200 Gb/s")                                                               \
    X(RATE_300_GBPS, 18, "300 Gb/s")                                                               \
    X(RATE_28_GBPS, 19, "28 Gb/s")                                                                 \
    X(RATE_50_GBPS, 20, "50 Gb/s")                                                                 \
    X(RATE_400_GBPS, 21, "400 Gb/s")                                                               \
    X(RATE_600_GBPS, 22, "600 Gb/s")                                                               \
    X(RATE_800_GBPS, 23, "800 Gb/s")                                                               \
    X(RATE_1200_GBPS, 24, "1200 Gb/s")                                                             \
    X(RATE_1600_GBPS, 25, "1600 Gb/s")

enum port_state { IB_PORT_STATES(ABI_ENUMERATOR) };
enum phys_state { IB_PHYSICAL_STATES(ABI_ENUMERATOR) };
enum mtu_code { IB_MTUS(ABI_ENUMERATOR) };
enum rate_code { IB_RATES(ABI_ENUMERATOR) };
/* clang-format on */

/* 0 for a code that names no MTU. */
static inline unsigned ib_mtu_bytes(uint64_t code)
{
    return code >= MTU_256 && code <= MTU_4096 ? 128U << code : 0;
}

/* The Local ACK Timeout is 4.096 µs times a power of two (9.7.6.1.3). Returns 0 for the exponent
 * 0, which means that the requester waits for ever, and for one that does not fit five bits. */
static inline uint64_t ack_timeout_ns(uint64_t exponent)
{
    return exponent > 0 && exponent < 32 ? UINT64_C(4096) << exponent : 0;
}

/* The wait that an RNR NAK asks for (9.7.5.2.8). Code 0 is the longest, 655.36 ms. From code 2
 * on, the waits are 20 and 30 µs, doubled again and again. */
static inline uint64_t rnr_timer_ns(uint64_t code)
{
    uint64_t step = code % 32 ? code % 32 : 32;

    return step == 1 ? 10000 : (step % 2 ? UINT64_C(15000) : UINT64_C(10000)) << step / 2;
}

#endif

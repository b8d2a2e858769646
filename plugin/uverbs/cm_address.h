/* Addresses and paths in rdma_cm's commands.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_UVERBS_CM_ADDRESS_H
#define RDMASHARK_UVERBS_CM_ADDRESS_H

#include "payload.h"

#define CM_SRC_SIZE "Source's size", "src_size", AS_DEC
#define CM_DST_SIZE "Destination's size", "dst_size", AS_DEC

/* A struct sockaddr_in6, and a struct sockaddr_storage, which has room for AF_IB too. */
extern payload cm_source, cm_destination, cm_any_source, cm_any_destination;

/* The answers to QUERY_ROUTE, and to each option of QUERY. */
extern payload cm_route, cm_addresses, cm_paths, cm_services;

/* struct ib_path_rec_data */
extern payload cm_path_data;

#endif

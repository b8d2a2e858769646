/* What the files that decode rdma_cm share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_UVERBS_CM_H
#define RDMASHARK_UVERBS_CM_H

#include "payload.h"

#define ID "ID", "id", AS_DEC, CALL(handle[VERBS_CM_ID])
#define MULTICAST_ID "Multicast ID", "multicast_id", AS_DEC
#define UID "User ID", "uid", AS_HEX
#define ECE "Enhanced connection establishment", "ece", AS_GROUP(cm_ece_rows)
#define CM_SRC_SIZE "Source's size", "src_size", AS_DEC
#define CM_DST_SIZE "Destination's size", "dst_size", AS_DEC

/* A struct sockaddr_in6, and a struct sockaddr_storage, which has room for AF_IB too. */
extern payload cm_source, cm_destination, cm_any_source, cm_any_destination;

/* The answers to QUERY_ROUTE, and to each option of QUERY. */
extern payload cm_route, cm_addresses, cm_paths, cm_services;

/* struct ib_path_rec_data */
extern payload cm_path_data;

/* struct rdma_ucm_conn_param as a request gives it, and the structures that hold the like. */
extern payload cm_connection, cm_reject, cm_event, cm_written_event;
extern const field_row cm_ece_rows[];
void cm_event_register(int proto);

#endif

/* What a MAD of the communication manager says (chapter 12 of the InfiniBand specification).
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CM_SUMMARY_H
#define RDMASHARK_CM_SUMMARY_H

#include "base/fields.h"

/* The attribute IDs */
typedef enum {
    CM_REQ = 0x10,
    CM_MRA,
    CM_REJ,
    CM_REP,
    CM_RTU,
    CM_DREQ,
    CM_DREP,
    CM_SIDR_REQ,
    CM_SIDR_REP,
    CM_LAP,
    CM_APR,
} cm_message;

enum {
    REJECT_TIMEOUT = 4,
    REJECT_REDIRECT_CM = 24,
    REJECT_REDIRECT_PORT = 25,
    REJECT_BY_CONSUMER = 28,
};

enum {
    LOOKUP_SUCCESS = 0,
    LOOKUP_REDIRECT = 4
};
enum {
    CM_TRANSPORT_RC,
    CM_TRANSPORT_UC,
    CM_TRANSPORT_RD,
    CM_TRANSPORT_EXTENDED
};

/* A REJ's reason and a SIDR_REP's status, in words. rdma_cm's events pass both on. */
extern const value_string cm_reject_reasons[], cm_lookup_statuses[];

typedef struct {
    field_value local_lid, remote_lid, local_gid, remote_gid;
} cm_path_values;

/* "Local" is the MAD's sender. */
typedef struct {
    field_value local_id, remote_id; /* communication IDs; a look-up's request ID is local_id */
    field_value service_id, qpn, transport, mtu;
    cm_path_values path;
    field_value reason; /* of a REJ, or a SIDR_REP's status */
    field_value private_data;
    /* From rdma_cm's header in the private data */
    field_value source_port, source_ip, destination_ip;
} cm_values;

/* rdma_cm's service IDs are a prefix, a port space and a port (annex A11). */
#define SERVICE_IS_RDMA_CM(service_id) ((service_id) >> 24 == 1)
#define SERVICE_PORT(service_id) ((unsigned)((service_id)&0xffff))

#endif

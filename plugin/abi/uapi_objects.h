/* The kernel's enum uverbs_default_objects, for rdmadump and the plugin. The headers of older
 * distributions stop short of its end.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_UAPI_OBJECTS_H
#define RDMASHARK_UAPI_OBJECTS_H

enum uapi_object {
    OBJECT_DEVICE,
    OBJECT_PD,
    OBJECT_COMP_CHANNEL,
    OBJECT_CQ,
    OBJECT_QP,
    OBJECT_SRQ,
    OBJECT_AH,
    OBJECT_MR,
    OBJECT_MW,
    OBJECT_FLOW,
    OBJECT_XRCD,
    OBJECT_RWQ_IND_TBL,
    OBJECT_WQ,
    OBJECT_FLOW_ACTION,
    OBJECT_DM,
    OBJECT_COUNTERS,
    OBJECT_ASYNC_EVENT,
    OBJECT_DMAH,
    OBJECT_DMABUF,
    OBJECT_COMP_CNTR,
};

#endif

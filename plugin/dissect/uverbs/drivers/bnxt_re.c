/* bnxt_re: its part of query_device, and its own methods.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "dissect/uverbs/shared_rows.h"

enum {
    ALLOC_PAGE = 0x1000,
    NOTIFY_DRV,
    GET_TOGGLE_MEM,
    DBR,
    DEFAULT_DBR
};

static const value_string objects[] = {
    {ALLOC_PAGE, "ALLOC_PAGE"},         {NOTIFY_DRV, "NOTIFY_DRV"},
    {GET_TOGGLE_MEM, "GET_TOGGLE_MEM"}, {DBR, "DBR"},
    {DEFAULT_DBR, "DEFAULT_DBR"},       {0, NULL},
};

/* clang-format off */
/* struct bnxt_re_query_device_ex_resp */
static payload device = {16, "uverbs.bnxt_re",
    ROWS({AT(0, 16), "Packet pacing", "packet_pacing_caps", AS_GROUP(packet_pacing_rows)})};

static const driver_part parts[] = {
    {"query_device", .response = &device},
    {0},
};

#define HANDLE "Handle", "bnxt_re.handle", AS_DEC
#define TYPE "Type", "bnxt_re.type", AS_DEC
#define MMAP_OFFSET "Offset to map", "bnxt_re.mmap_offset", AS_HEX
#define MMAP_LENGTH "Length to map", "bnxt_re.mmap_length", AS_DEC

static const method methods[] = {
    {OBJECT_QP, 0, ATTRIBUTES({0x1002, "CREATE_QP_ATTR_DBR_HANDLE", IN(4, HANDLE)})},
    {ALLOC_PAGE, 0x1000, "ALLOC_PAGE", VERB("bnxt_re_alloc_page"), ATTRIBUTES(
        {0x1000, "ALLOC_PAGE_HANDLE", NEW(HANDLE)},
        {0x1001, "ALLOC_PAGE_TYPE", IN(4, TYPE)},
        {0x1002, "ALLOC_PAGE_DPI", OUT(4, "Doorbell page index", "bnxt_re.dpi", AS_DEC)},
        {0x1003, "ALLOC_PAGE_MMAP_OFFSET", OUT(8, MMAP_OFFSET)},
        {0x1004, "ALLOC_PAGE_MMAP_LENGTH", OUT(4, MMAP_LENGTH)})},
    {ALLOC_PAGE, 0x1001, "DESTROY_PAGE", VERB("bnxt_re_destroy_page"),
        ATTRIBUTES({0x1000, "DESTROY_PAGE_HANDLE", IN(4, HANDLE)})},
    {NOTIFY_DRV, 0x1000, "NOTIFY_DRV", VERB("bnxt_re_notify_drv")},
    {GET_TOGGLE_MEM, 0x1000, "GET_TOGGLE_MEM", VERB("bnxt_re_get_toggle_mem"), ATTRIBUTES(
        {0x1000, "TOGGLE_MEM_HANDLE", NEW(HANDLE)},
        {0x1001, "TOGGLE_MEM_TYPE", IN(4, TYPE)},
        {0x1002, "TOGGLE_MEM_RES_ID", IN(4, "Resource ID", "bnxt_re.res_id", AS_DEC)},
        {0x1003, "TOGGLE_MEM_MMAP_PAGE", OUT(8, "Page to map", "bnxt_re.mmap_page", AS_HEX)},
        {0x1004, "TOGGLE_MEM_MMAP_OFFSET", OUT(8, MMAP_OFFSET)},
        {0x1005, "TOGGLE_MEM_MMAP_LENGTH", OUT(4, MMAP_LENGTH)})},
    {GET_TOGGLE_MEM, 0x1001, "RELEASE_TOGGLE_MEM", VERB("bnxt_re_release_toggle_mem"),
        ATTRIBUTES({0x1000, "RELEASE_TOGGLE_MEM_HANDLE", IN(4, HANDLE)})},
    {DBR, 0x1000, "DBR_ALLOC", VERB("bnxt_re_alloc_dbr"), ATTRIBUTES(
        {0x1000, "ALLOC_DBR_HANDLE", NEW(HANDLE)},
        {0x1001, "ALLOC_DBR_ATTR", OUT_BYTES},
        {0x1002, "ALLOC_DBR_OFFSET", OUT(8, MMAP_OFFSET)})},
    {DBR, 0x1001, "DBR_FREE", VERB("bnxt_re_free_dbr"),
        ATTRIBUTES({0x1000, "FREE_DBR_HANDLE", IN(4, HANDLE)})},
    {DEFAULT_DBR, 0x1002, "GET_DEFAULT_DBR", VERB("bnxt_re_get_default_dbr"),
        ATTRIBUTES({0x1000, "DEFAULT_DBR_ATTR", OUT_BYTES})},
    {0},
};
/* clang-format on */

const driver bnxt_re_driver = {DRIVER_ID_BNXT_RE, parts, objects, .methods = methods};

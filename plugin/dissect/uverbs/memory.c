/* Protection and XRC domains, memory regions and windows, device memory and DMA handles.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "shared_rows.h"

static const value_string advice[] = {
    {0, "PREFETCH"},
    {1, "PREFETCH_WRITE"},
    {2, "PREFETCH_NO_FAULT"},
    {0, NULL},
};

static const field_flag advice_flags[] = {
    {0, "FLUSH", "flush"},
    {0},
};

static const value_string tph_memory_types[] = {
    {0, "Volatile"},
    {1, "Persistent"},
    {0, NULL},
};

static const value_string buffer_types[] = {
    {0, "DMABUF"},
    {1, "VA"},
    {0, NULL},
};

#define MW_HANDLE "MW handle", "mw.handle", AS_DEC, CALL(handle[VERBS_MW])
#define DMAH_HANDLE "DMA handle", "dmah.handle", AS_DEC, CALL(handle[VERBS_DMAH])
#define START "Start", "mr.start", AS_HEX, CALL(mr.start)
#define LENGTH "Length", "mr.length", AS_DEC, CALL(mr.length)
#define IOVA "Address on the wire", "mr.iova", AS_HEX, CALL(mr.iova)
#define OFFSET "Offset", "mr.offset", AS_DEC
#define DMABUF_FD "dmabuf descriptor", "mr.fd", AS_SIGNED, CALL(mr.fd)
#define ACCESS "Access", "mr.access_flags", AS_FLAGS(verbs_access_flags), CALL(mr.access_flags)
#define LKEY "L_Key", "mr.lkey", AS_HEX, .secret = true, CALL(mr.lkey)
#define RKEY "R_Key", "mr.rkey", AS_HEX, .secret = true, CALL(mr.rkey)

/* clang-format off */
payload sge_struct = {16, "uverbs.sge", .title = "Scatter/gather entry", .secret = true, ROWS(
    {AT(0, 8), "Address", "addr", AS_HEX},
    {AT(8, 4), "Length", "length", AS_DEC},
    {AT(12, 4), "L_Key", "lkey", AS_HEX})};

payload buffer_desc_struct = {32, ROWS(
    {AT(0, 32), "Buffer", "buffer", GROUP(
        {AT(0, 4), "Type", "type", AS_ENUM(buffer_types)},
        {AT(4, 4), "dmabuf descriptor", "fd", AS_SIGNED},
        {AT(8, 4), "Flags", "flags", AS_HEX},
        {AT(12, 4), "Optional flags", "optional_flags", AS_HEX},
        {AT(16, 8), "Address", "addr", AS_HEX},
        {AT(24, 8), "Length", "length", AS_DEC})})};

static payload rereg_mr = {48,
    ROWS(
        {AT(8, 4), MR_HANDLE},
        {AT(12, 4), "Changes", "mr.rereg_flags", AS_FLAGS(verbs_rereg_flags),
            CALL(mr.rereg_flags)}),
    PARTS(
        {IF_BIT(12, 4, 0), ROW(AT(16, 8), START)},
        {IF_BIT(12, 4, 0), ROW(AT(24, 8), LENGTH)},
        {IF_BIT(12, 4, 0), ROW(AT(32, 8), IOVA)},
        {IF_BIT(12, 4, 1), ROW(AT(40, 4), PD_HANDLE)},
        {IF_BIT(12, 4, 2), ROW(AT(44, 4), ACCESS)})};

static const command commands[] = {
    {3, "ALLOC_PD", CREATES("alloc_pd", VERBS_PD), NO_ROWS(8), STRUCT(4, {AT(0, 4), PD_HANDLE})},
    {4, "DEALLOC_PD", DESTROYS("dealloc_pd", VERBS_PD), STRUCT(4, {AT(0, 4), PD_HANDLE})},
    {9, "REG_MR", .verb = {"reg_mr", VERB_REG_MR, VERBS_MR},
        STRUCT(40,
            {AT(8, 8), START},
            {AT(16, 8), LENGTH},
            {AT(24, 8), IOVA},
            {AT(32, 4), PD_HANDLE},
            {AT(36, 4), ACCESS}),
        STRUCT(12,
            {AT(0, 4), MR_HANDLE},
            {AT(4, 4), LKEY},
            {AT(8, 4), RKEY})},
    {10, "REG_SMR", VERB("reg_smr")},
    {11, "REREG_MR", ROLE("rereg_mr", VERB_REREG_MR), &rereg_mr, STRUCT(8,
        {AT(0, 4), LKEY},
        {AT(4, 4), RKEY})},
    {12, "QUERY_MR", VERB("query_mr")},
    {13, "DEREG_MR", DESTROYS("dereg_mr", VERBS_MR), STRUCT(4, {AT(0, 4), MR_HANDLE})},
    {14, "ALLOC_MW", CREATES("alloc_mw", VERBS_MW),
        STRUCT(16,
            {AT(8, 4), PD_HANDLE},
            {AT(12, 1), "Type", "mw.mw_type", AS_DEC}),
        STRUCT(8,
            {AT(0, 4), MW_HANDLE},
            {AT(4, 4), "R_Key", "mw.rkey", AS_HEX, .secret = true, CALL(mr.rkey)})},
    {15, "BIND_MW", VERB("bind_mw")},
    {16, "DEALLOC_MW", DESTROYS("dealloc_mw", VERBS_MW), STRUCT(4, {AT(0, 4), MW_HANDLE})},
    {37, "OPEN_XRCD", CREATES("open_xrcd", VERBS_XRCD),
        STRUCT(16,
            {AT(8, 4), "File descriptor", "xrcd.fd", AS_SIGNED},
            {AT(12, 4), "Open flags", "xrcd.oflags", AS_HEX}),
        STRUCT(4, {AT(0, 4), XRCD_HANDLE})},
    {38, "CLOSE_XRCD", DESTROYS("close_xrcd", VERBS_XRCD), STRUCT(4, {AT(0, 4), XRCD_HANDLE})},
    {0},
};
/* clang-format on */

/* Given a descriptor, REG_MR registers a dmabuf and pins none of the program's pages. */
static void derive_reg_mr(decoding *d)
{
    static const verb dmabuf = {"reg_dmabuf_mr", VERB_CREATE, VERBS_MR};

    if (d->summary.call.mr.fd.seen)
        d->verb = &dmabuf;
}

/* clang-format off */
static const method methods[] = {
    {OBJECT_PD, 0, "PD_DESTROY", DESTROYS("dealloc_pd", VERBS_PD),
        ATTRIBUTES({0, "DESTROY_PD_HANDLE", IN(4, PD_HANDLE)})},
    {OBJECT_XRCD, 0, "XRCD_DESTROY", DESTROYS("close_xrcd", VERBS_XRCD),
        ATTRIBUTES({0, "DESTROY_XRCD_HANDLE", IN(4, XRCD_HANDLE)})},
    {OBJECT_MW, 0, "MW_DESTROY", DESTROYS("dealloc_mw", VERBS_MW),
        ATTRIBUTES({0, "DESTROY_MW_HANDLE", IN(4, MW_HANDLE)})},
    {OBJECT_MR, 0, "DM_MR_REG", CREATES("reg_dm_mr", VERBS_MR), ATTRIBUTES(
        {0, "REG_DM_MR_HANDLE", NEW(MR_HANDLE)},
        {1, "REG_DM_MR_OFFSET", IN(8, OFFSET)},
        {2, "REG_DM_MR_LENGTH", IN(8, LENGTH)},
        {3, "REG_DM_MR_PD_HANDLE", IN(4, PD_HANDLE)},
        {4, "REG_DM_MR_ACCESS_FLAGS", IN(4, ACCESS)},
        {5, "REG_DM_MR_DM_HANDLE", IN(4, DM_HANDLE)},
        {6, "REG_DM_MR_RESP_LKEY", OUT(4, LKEY)},
        {7, "REG_DM_MR_RESP_RKEY", OUT(4, RKEY)})},
    {OBJECT_MR, 1, "MR_DESTROY", DESTROYS("dereg_mr", VERBS_MR),
        ATTRIBUTES({0, "DESTROY_MR_HANDLE", IN(4, MR_HANDLE)})},
    {OBJECT_MR, 2, "ADVISE_MR", VERB("advise_mr"), ATTRIBUTES(
        {0, "ADVISE_MR_PD_HANDLE", IN(4, PD_HANDLE)},
        {1, "ADVISE_MR_ADVICE", IN(4, "Advice", "mr.advice", AS_ENUM(advice))},
        {2, "ADVISE_MR_FLAGS", IN(4, "Flags", "mr.advice_flags", AS_FLAGS(advice_flags))},
        {3, "ADVISE_MR_SGE_LIST", IN_STRUCT(&(payload){.element = &sge_struct})})},
    {OBJECT_MR, 3, "QUERY_MR", VERB("query_mr"), ATTRIBUTES(
        {0, "QUERY_MR_HANDLE", IN(4, MR_HANDLE)},
        {1, "QUERY_MR_RESP_LKEY", OUT(4, LKEY)},
        {2, "QUERY_MR_RESP_RKEY", OUT(4, RKEY)},
        {3, "QUERY_MR_RESP_LENGTH", OUT(8, LENGTH)},
        {4, "QUERY_MR_RESP_IOVA", OUT(8, IOVA)})},
    {OBJECT_MR, 4, "REG_DMABUF_MR", CREATES("reg_dmabuf_mr", VERBS_MR), ATTRIBUTES(
        {0, "REG_DMABUF_MR_HANDLE", NEW(MR_HANDLE)},
        {1, "REG_DMABUF_MR_PD_HANDLE", IN(4, PD_HANDLE)},
        {2, "REG_DMABUF_MR_OFFSET", IN(8, OFFSET)},
        {3, "REG_DMABUF_MR_LENGTH", IN(8, LENGTH)},
        {4, "REG_DMABUF_MR_IOVA", IN(8, IOVA)},
        {5, "REG_DMABUF_MR_FD", IN(4, DMABUF_FD)},
        {6, "REG_DMABUF_MR_ACCESS_FLAGS", IN(4, ACCESS)},
        {7, "REG_DMABUF_MR_RESP_LKEY", OUT(4, LKEY)},
        {8, "REG_DMABUF_MR_RESP_RKEY", OUT(4, RKEY)})},
    {OBJECT_MR, 5, "REG_MR", .verb = {"reg_mr", VERB_REG_MR, VERBS_MR}, .derive = derive_reg_mr,
        ATTRIBUTES(
            {0, "REG_MR_HANDLE", NEW(MR_HANDLE)},
            {1, "REG_MR_PD_HANDLE", IN(4, PD_HANDLE)},
            {2, "REG_MR_DMA_HANDLE", IN(4, DMAH_HANDLE)},
            {3, "REG_MR_IOVA", IN(8, IOVA)},
            {4, "REG_MR_ADDR", IN(8, START)},
            {5, "REG_MR_LENGTH", IN(8, LENGTH)},
            {6, "REG_MR_ACCESS_FLAGS", IN(4, ACCESS)},
            {7, "REG_MR_FD", IN(4, DMABUF_FD)},
            {8, "REG_MR_FD_OFFSET", IN(8, OFFSET)},
            {9, "REG_MR_RESP_LKEY", OUT(4, LKEY)},
            {10, "REG_MR_RESP_RKEY", OUT(4, RKEY)})},
    {OBJECT_DM, 0, "DM_ALLOC", CREATES("alloc_dm", VERBS_DM), ATTRIBUTES(
        {0, "ALLOC_DM_HANDLE", NEW(DM_HANDLE)},
        {1, "ALLOC_DM_LENGTH", IN(8, DM_LENGTH)},
        {2, "ALLOC_DM_ALIGNMENT", IN(4, "Log2 of the alignment", "dm.alignment", AS_DEC)})},
    {OBJECT_DM, 1, "DM_FREE", DESTROYS("free_dm", VERBS_DM),
        ATTRIBUTES({0, "FREE_DM_HANDLE", IN(4, DM_HANDLE)})},
    {OBJECT_DMAH, 0, "DMAH_ALLOC", CREATES("alloc_dmah", VERBS_DMAH), ATTRIBUTES(
        {0, "ALLOC_DMAH_HANDLE", NEW(DMAH_HANDLE)},
        {1, "ALLOC_DMAH_CPU_ID", IN(4, "CPU", "dmah.cpu_id", AS_DEC)},
        {2, "ALLOC_DMAH_TPH_MEM_TYPE",
            IN_ENUM("Memory type", "dmah.tph_mem_type", AS_ENUM(tph_memory_types))},
        {3, "ALLOC_DMAH_PH", IN(1, "Processing hint", "dmah.ph", AS_DEC)})},
    {OBJECT_DMAH, 1, "DMAH_FREE", DESTROYS("dealloc_dmah", VERBS_DMAH),
        ATTRIBUTES({0, "FREE_DMA_HANDLE", IN(4, DMAH_HANDLE)})},
    {OBJECT_DMABUF, 0, "DMABUF_ALLOC", CREATES("alloc_dmabuf", VERBS_DMABUF), ATTRIBUTES(
        {0, "ALLOC_DMABUF_HANDLE",
            NEW("dmabuf descriptor", "dmabuf.fd", AS_SIGNED, CALL(handle[VERBS_DMABUF]))},
        {1, "ALLOC_DMABUF_PGOFF", IN(8, "Page offset", "dmabuf.pgoff", AS_HEX)})},
    {0},
};
/* clang-format on */

const family memory_family = {commands, .methods = methods};

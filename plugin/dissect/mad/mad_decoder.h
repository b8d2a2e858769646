/* What the files that decode a MAD share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_MAD_DECODER_H
#define RDMASHARK_MAD_DECODER_H

#include "mad_summary.h"
#include "rmpp_summary.h"

#include <epan/expert.h>

typedef struct mad_decoder mad_decoder;

/* An attribute of one class. A list ends with {0}. */
typedef struct {
    uint16_t id;
    const char *name;
    layout *table; /* NULL shows the attribute as bytes */
    attribute_kind kind;
    /* How much of it means something in a Get. */
    unsigned query_length;
    /* Adds what rows cannot, such as a part whose layout depends on a value. It runs only for the
     * tree and the Info column. `tree` may be NULL. */
    void (*explain)(mad_decoder *decoder, const field_span *span, proto_tree *tree);
} mad_attribute;

typedef struct {
    const char *name;
    const mad_attribute *attributes;
    /* Decodes what follows the common header, and completes the summary. */
    void (*decode)(mad_decoder *decoder);
    /* Decodes the records, which the model takes in after the MAD that carries them. */
    void (*finish)(mad_decoder *decoder);
} mad_class;

struct mad_decoder {
    tvbuff_t *tvb; /* may be NULL for an SMP that has no tree and no columns */
    const uint8_t *bytes;
    unsigned captured;
    packet_info *pinfo;
    proto_tree *tree; /* the protocol's own; NULL when there is none */
    bool redacted;
    const mad_class *class;         /* NULL when unknown */
    const mad_attribute *attribute; /* NULL when unknown */
    mad_summary mad;
    attribute_values *values; /* room for the attribute's kept rows */
    const char *remark;       /* for the Info column */

    /* Hands over an RMPP segment, or NULL for one that is cut short. Returns what this frame did to
     * its message, or NULL. */
    const rmpp_arrival *(*take_segment)(mad_decoder *decoder, const rmpp_segment *segment);
    /* Hands over a whole record of an SA answer, which is in `values`, with its subtree or NULL. */
    void (*take_record)(mad_decoder *decoder, proto_tree *tree);
};

extern int proto_ibmad;

/* mad_header.c */
void mad_register(int proto);
/* Decodes all but what the class's `finish` does, below `root`, which may be NULL. Returns false
 * when the MAD has no header that we know. */
bool mad_decode(mad_decoder *decoder, proto_tree *root);
void mad_mark_if_cut_short(const mad_decoder *decoder);
/* Of the MAD, however much of it was captured. */
unsigned mad_full_length(const mad_origin *origin);
field_span mad_span(const mad_decoder *decoder, unsigned offset, unsigned length);
/* Decodes the one attribute that a MAD carries. */
void mad_decode_attribute(mad_decoder *decoder, unsigned offset, unsigned length);
/* Shows the attribute at `span` in a subtree, which it returns, and keeps its values. */
proto_tree *mad_add_attribute(mad_decoder *decoder, const field_span *span, proto_tree *tree);
/* Returns false, and adds nothing, unless the MAD is an answer that redirects the requester. */
bool mad_decode_redirect(mad_decoder *decoder, const field_span *span);
void mad_add_bytes(mad_decoder *decoder, const field_span *span);
void mad_mark_malformed(const mad_decoder *decoder, const char *why);
void mad_mark_over_limit(const mad_decoder *decoder, const char *what, unsigned limit);

/* classes.c */
extern const value_string class_names[];
extern const value_string method_names[];
void classes_register(void);
const mad_class *class_find(unsigned mgmt_class);
const mad_attribute *class_attribute(const mad_class *class, unsigned id);
/* The status in words. */
const char *status_text(wmem_allocator_t *scope, unsigned mgmt_class, unsigned status);
/* "SMP", "PortInfo", "Get"; an unknown code is given as its number. */
const char *ibmad_class_name(wmem_allocator_t *scope, unsigned mgmt_class);
const char *ibmad_attribute_name(wmem_allocator_t *scope, unsigned mgmt_class, unsigned id);
const char *ibmad_method_name(wmem_allocator_t *scope, unsigned method);

/* smp.c */
void smp_register(void);
void smp_decode(mad_decoder *decoder);
/* "0,1,7" */
const char *smp_route_text(const mad_decoder *decoder);
extern const mad_attribute smp_attributes[];

/* sa.c */
void sa_register(void);
void sa_decode(mad_decoder *decoder);
void sa_finish(mad_decoder *decoder);
/* For other classes that have an RMPP header. */
void vendor_decode(mad_decoder *decoder);
extern const mad_attribute sa_attributes[];

/* nvidia.c */
void nvidia_register(void);
void nvidia_decode(mad_decoder *decoder);
extern const mad_attribute nvidia_attributes[];

/* congestion_control.c */
void congestion_register(void);
void congestion_decode(mad_decoder *decoder);
extern const mad_attribute congestion_attributes[];

/* cm_mads.c */
void cm_mads_register(void);
void cm_mads_decode(mad_decoder *decoder);
extern const mad_attribute cm_attributes[];

/* perf.c */
void perf_register(void);
void perf_decode(mad_decoder *decoder);
extern const mad_attribute perf_attributes[];

#endif

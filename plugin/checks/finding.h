/* A finding: something that is wrong, where it is, and the frames that show it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FINDING_H
#define RDMASHARK_FINDING_H

#include "base/compat.h"
#include "kinds.h"

/* These name a number or a word in a finding's format, so that scripts get it without parsing
 * the text. Every number in a text should have a name.
 *
 *     finding_raise(list, FINDING_ROUTE_HOLE, frame, "No route to LID " VALUE("lid", "%u"), lid);
 *
 * The marks are control characters, which text from a capture never holds (see text.h), so marked
 * text can be built in pieces and passed on through "%s". clang-format cannot wrap a text around a
 * macro with arguments, so in a long one each value is a macro of its own, such as V_LID. */
/* A decimal number, or a hexadecimal one with 0x. */
#define VALUE(name, format) "\001" name "\002" format "\003"
/* A word, an address, or a number that a double cannot hold, such as a GUID. */
#define VALUE_TEXT(name, format) "\001" name "\004" format "\003"
/* A number that the text words otherwise: VALUE_AS("bytes", "%u", "%s") with 1024 and "1 KiB". */
#define VALUE_AS(name, format, wording) "\001" name "\002" format "\005" wording "\003"

typedef struct {
    const char *name;
    const char *text; /* of a number: as JSON writes it */
    bool is_number;
} finding_value;

/* A number for which 0 does not mean "not known". */
typedef struct {
    uint32_t value;
    bool known;
} known_number;

#define KNOWN(number) ((known_number){(number), true})

/* One thing that a finding is about, with what the next command needs to reach it. A member that
 * is NULL or 0 is not known. */
typedef struct {
    /* A node of the fabric, and perhaps one of its ports */
    const char *name;
    uint64_t guid;
    uint32_t lid;
    known_number port;
    /* A host, and perhaps an adapter (with `port`), a process and a QP there */
    const char *host, *device, *program;
    uint32_t pid;
    known_number rank, qpn;
    const char *address; /* IP address, GID or MAC address */
    const char *caller;  /* "connect_qp (app.c:88)" */
} finding_place;

typedef struct finding_list finding_list;

typedef struct finding {
    finding_list *list;
    finding_kind kind;
    finding_severity severity; /* the kind's, unless a check has lowered it */
    uint32_t frame;            /* the one that shows it best */
    uint64_t count;            /* how often it happened */
    double weight;             /* among those of one severity and kind, the heavier comes first */
    const char *text;          /* whole sentences, without the place or the advice */
    const char *advice;        /* the kind's, unless a check knows better */
    known_number stream;       /* the connection that it is about */
    /* A later frame showed that it was no fault, or another finding accounts for it. */
    bool withdrawn;
    wmem_array_t *frames; /* of uint32_t: all the evidence */
    wmem_array_t *places; /* of finding_place */
    wmem_array_t *values; /* of finding_value */
    void *subject;        /* for the checks that raised it */
} finding;

/* The findings that one frame shows, latest first. */
typedef struct finding_link {
    const finding *found;
    const struct finding_link *next;
} finding_link;

finding_list *finding_list_new(wmem_allocator_t *scope);
/* Where the list, its findings and their texts live. */
wmem_allocator_t *finding_list_scope(const finding_list *list);
/* In the order in which they were raised, withdrawn ones included. */
unsigned finding_list_count(const finding_list *list);
finding *finding_list_at(const finding_list *list, unsigned index);
const finding_link *findings_in_frame(const finding_list *list, uint32_t frame);

/* Adds a finding that happened once, and that `frame` shows. */
finding *finding_raise(finding_list *list, finding_kind kind, uint32_t frame, const char *format,
                       ...) G_GNUC_PRINTF(4, 5);
/* The same, with the kind, text and values of `like`, which lasts at least as long as the list. */
finding *finding_raise_like(finding_list *list, const finding *like, uint32_t frame);
/* Adds to the text. */
void finding_append(finding *found, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Replaces the text and its values. */
void finding_reword(finding *found, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Keeps the values that `format` names, and leaves the text as it is. */
void finding_add_values(finding *found, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The text of the value with this name, or NULL. */
const char *finding_value_named(const finding *found, const char *name);
/* More evidence. A frame of 0 is ignored. */
void finding_add_frame(finding *found, uint32_t frame);
/* It happened again, in this frame. */
void finding_recurs(finding *found, uint32_t frame);
/* Copies the place, unless the finding has it already. Its strings must last as long as the list.
 */
void finding_add_place(finding *found, const finding_place *place);
/* Makes `frame` show the finding, as the frames that raised it do. */
void finding_show_in(const finding *found, uint32_t frame);

/* Adds a copy of `found`, which is in a list that lasts at least as long. */
finding *finding_copy(finding_list *list, const finding *found);
/* One cause is one finding: copies `found` the first time that its kind comes with this key, and
 * from then on adds its count, frames and places to that copy. */
finding *finding_tally(finding_list *list, const finding *found, const char *key);
/* `cause` accounts for `effect`: it takes the effect's frames and places, and its severity if
 * that is worse. The effect is withdrawn. */
void finding_absorb(finding *cause, finding *effect);

/* 'leaf01 port 7 (GUID 0x0002c90300a1b2c0, LID 4)', or 'node1 app[4021] QP 0x61'. */
const char *finding_place_text(wmem_allocator_t *scope, const finding_place *place);
unsigned finding_place_hash(const finding_place *place);
bool finding_places_equal(const finding_place *a, const finding_place *b);

#endif

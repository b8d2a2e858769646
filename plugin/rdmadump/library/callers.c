/* Names each return address once, and leaves out the RDMA libraries' own frames.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "callers.h"

#include <err.h>
#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "rdmadump/facts.h"
#include "rdmadump/options.h"
#include "symbols.h"

#define MOST_CALLERS 16

/* A return address. It is in more than one function where the compiler has inlined them. */
struct site {
    uint64_t frame;
    unsigned count;
    unsigned in_rdma_libraries; /* how many of the first are */
    bool in_main;
    struct facts functions[MOST_INLINED];
};

/* Our own copy of an entry of the ring, which the program can write to. */
static struct known_file {
    struct code_file file;
    struct symbols *symbols;
    bool copied, opened;
} files[CODE_FILES];

static void *sites;

static bool is_rdma_library(const char *name)
{
    static const char *const patterns[] = {
        LIBRARY_NAME,  "libibverbs[.-]*", "librdmacm[.-]*", "lib*-rdmav*",   "libmlx[45][.-]*",
        "libefa[.-]*", "libmana[.-]*",    "libhns[.-]*",    "libionic[.-]*",
    };

    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

/* rdma-core's headers have functions of their own, which are compiled into the program. */
static bool is_from_rdma_header(const struct source_place *place)
{
    if (place->file)
        return fnmatch("*/infiniband/*.h", place->file, 0) == 0 ||
               fnmatch("*/rdma/rdma_*.h", place->file, 0) == 0;
    return place->function && (strncmp(place->function, "ibv_", strlen("ibv_")) == 0 ||
                               strncmp(place->function, "__ibv_", strlen("__ibv_")) == 0);
}

static struct known_file *file_of(const struct ring *ring, uint64_t frame)
{
    if (STACK_FILE(frame) >= CODE_FILES)
        return NULL;

    struct known_file *known = &files[STACK_FILE(frame)];
    if (!known->copied) {
        memcpy(&known->file, &ring->code_files[STACK_FILE(frame)], sizeof known->file);
        known->file.path[sizeof known->file.path - 1] = '\0';
        if (known->file.build_id_length > sizeof known->file.build_id)
            known->file.build_id_length = 0;
        known->copied = true;
    }
    return known;
}

static void name_site(struct site *site, struct known_file *known)
{
    struct source_place places[MOST_INLINED] = {{0}};
    const char *object = basename(known->file.path);
    bool skipped = is_rdma_library(object);
    /* The instruction after a call may belong to the next line, or to the next function. */
    uint64_t offset = STACK_OFFSET(site->frame) - 1;

    /* Only a thread's start is in the C library, and its debugging information is slow to load. */
    if (!skipped && !known->opened && fnmatch("libc[.-]*", object, 0) != 0) {
        known->symbols = symbols_open(&known->file);
        known->opened = true;
    }
    site->count = known->symbols ? symbols_find(known->symbols, offset, places) : 1;
    for (unsigned i = 0; i < site->count; i++) {
        struct facts *facts = &site->functions[i];

        if (site->in_rdma_libraries == i && (skipped || is_from_rdma_header(&places[i])))
            site->in_rdma_libraries++;
        site->in_main = places[i].function && strcmp(places[i].function, "main") == 0;
        facts_text(facts, "object", object);
        facts_hex(facts, "offset", offset);
        facts_text(facts, "function", places[i].function);
        facts_text(facts, "file", places[i].file);
        if (places[i].line > 0)
            facts_number(facts, "line", (uint64_t)places[i].line);
    }
}

static int compare_sites(const void *left, const void *right)
{
    uint64_t a = ((const struct site *)left)->frame;
    uint64_t b = ((const struct site *)right)->frame;

    return (a > b) - (a < b);
}

/* NULL for an address that is in no file, such as one in compiled bytecode. */
static const struct site *site_of(const struct ring *ring, uint64_t frame)
{
    struct site **found = tfind(&frame, &sites, compare_sites);
    struct known_file *file = file_of(ring, frame);

    if (found || !file)
        return found ? *found : NULL;

    struct site *site = calloc(1, sizeof *site);
    if (!site)
        err(EXIT_OWN_ERROR, NULL);
    site->frame = frame;
    name_site(site, file);
    if (!tsearch(site, &sites, compare_sites))
        err(EXIT_OWN_ERROR, NULL);
    return site;
}

void callers_name(struct call *call, const struct ring *ring)
{
    struct span stack = call_section(call, HANDOVER_STACK, 0);
    uint64_t frames[STACK_DEPTH];
    size_t length = stack.length < sizeof frames ? stack.length : sizeof frames;
    unsigned callers = 0;

    if (!stack.section)
        return;
    memcpy(frames, stack.bytes, length);
    call_drop_section(call, stack.section);
    for (size_t depth = 0; depth < length / sizeof *frames; depth++) {
        const struct site *site = site_of(ring, frames[depth]);

        /* Going on would name the caller's caller in its place. */
        if (!site)
            return;
        for (unsigned i = callers ? 0 : site->in_rdma_libraries;
             i < site->count && callers < MOST_CALLERS; i++)
            call_add_section(call, RECORD_CALLER, callers++, site->functions[i].text,
                             site->functions[i].length);
        if (site->in_main)
            return;
    }
}

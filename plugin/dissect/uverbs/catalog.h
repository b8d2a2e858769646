/* The tables that list commands, methods, attributes and drivers, and look-ups in them.
 *
 * Names in capitals are the uAPI's own, without their prefix. Every list ends with {0}.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_UVERBS_CATALOG_H
#define RDMASHARK_UVERBS_CATALOG_H

#include "abi/uapi_objects.h"
#include "payload.h"

/* What a call does, whichever form carries it. */
typedef struct verb {
    const char *name;
    verbs_verb role;
    verbs_type subject;
} verb;

#define VERB(name) .verb = {name, VERB_OTHER, VERBS_NONE}
#define ROLE(name, role) .verb = {name, role, VERBS_NONE}
#define CREATES(name, type) .verb = {name, VERB_CREATE, type}
#define DESTROYS(name, type) .verb = {name, VERB_DESTROY, type}

#define EXTENDED 0x80000000U

/* A command of the write() interface, which INVOKE_WRITE also carries, or of rdma_cm. */
typedef struct {
    uint32_t number; /* with EXTENDED, if it is */
    const char *name;
    verb verb;
    payload *request, *response;
} command;

typedef enum {
    ATTR_IN,
    ATTR_ENUM, /* an input whose `value` is its element ID */
    ATTR_OUT,
    ATTR_NEW, /* a handle that the kernel writes into the attribute itself */
} attr_kind;

/* Where an attribute's structure comes from. */
typedef enum {
    FROM_ATTRIBUTE,
    FROM_COMMAND,
    FROM_DRIVER,
    FROM_FRAMING, /* the command's number, which the framing shows */
} attr_source;

/* An ioctl's attribute: a number, a structure, or with neither just bytes. */
typedef struct {
    uint16_t id;
    const char *name;
    attr_kind kind;
    attr_source source;
    field_row value;
    payload *structure;
    const field *field; /* set by catalog_register() */
} attribute;

#define IN(bytes, ...) .kind = ATTR_IN, .value = {AT(0, bytes), __VA_ARGS__}
#define OUT(bytes, ...) .kind = ATTR_OUT, .value = {AT(0, bytes), __VA_ARGS__}
#define NEW(...) .kind = ATTR_NEW, .value = {AT(0, 4), __VA_ARGS__}
#define IN_ENUM(...) .kind = ATTR_ENUM, .value = {AT(0, 1), __VA_ARGS__}
#define IN_STRUCT(payload) .kind = ATTR_IN, .structure = (payload)
#define OUT_STRUCT(payload) .kind = ATTR_OUT, .structure = (payload)
#define IN_BYTES .kind = ATTR_IN
#define OUT_BYTES .kind = ATTR_OUT
#define ARRAY_OF(bytes, ...) (&(payload){.element = STRUCT(bytes, {AT(0, bytes), __VA_ARGS__})})
#define ATTRIBUTES(...) .attributes = ((attribute[]){__VA_ARGS__, {0}})
/* clang-format off */
#define DRIVER_PARTS                                                                               \
    {0x1000, "UHW_IN", IN_BYTES, .source = FROM_DRIVER},                                           \
    {0x1001, "UHW_OUT", OUT_BYTES, .source = FROM_DRIVER}
/* clang-format on */

/* A driver adds attributes to a core method by listing it again, without a name. */
typedef struct {
    uint16_t object, id;
    const char *name;
    verb verb;
    attribute *attributes;
    void (*derive)(decoding *d); /* runs once all the attributes are decoded */
} method;

/* The verbs of one source file. */
typedef struct {
    const command *commands;
    const method *methods;
    void (*register_more)(int proto); /* for what only the family's hooks refer to */
} family;

/* What a driver appends to a core verb. */
typedef struct {
    const char *verb;
    payload *request, *response;
} driver_part;

typedef struct driver {
    uint32_t id;
    const driver_part *parts;
    const value_string *objects;
    const method *methods;
    void (*register_more)(int proto);
} driver;

void catalog_register(int proto);
void catalog_register_commands(int proto, const command *commands);

/* Each returns NULL for what no table lists. `vendor` may be NULL. */
const command *catalog_command(uint32_t number);
const command *catalog_command_in(const command *commands, uint32_t number);
const char *catalog_object_name(const driver *vendor, unsigned object);
const method *catalog_method(const driver *vendor, unsigned object, unsigned id);
const attribute *catalog_attribute(const driver *vendor, const method *owner, unsigned id);
const driver *catalog_driver(uint32_t id);
const payload *catalog_driver_part(const driver *vendor, const verb *core, direction which);

#endif

/* Checks the options of a sweep.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "sweep_options.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_INTERVAL 10
#define MAX_INTERVAL 86400
#define MAX_READINGS 10000
#define MAX_PORT 254

static bool read_number(const char *text, uint64_t *value)
{
    bool hexadecimal = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
    char *end;

    errno = 0;
    *value = strtoull(text, &end, hexadecimal ? 16 : 10);
    return isdigit((unsigned char)text[0]) && !*end && !errno;
}

static unsigned count(const char *option, const char *text, unsigned most)
{
    uint64_t value;

    if (!read_number(text, &value) || value < 1 || value > most)
        errx(EXIT_OWN_ERROR, "--%s needs a number from 1 to %u, not '%s'", option, most, text);
    return (unsigned)value;
}

static double seconds(const char *text)
{
    char *end;
    double value = strtod(text, &end);

    if (end == text || *end || !(value >= 0 && value <= MAX_INTERVAL))
        errx(EXIT_OWN_ERROR, "--interval needs seconds from 0 to %u, not '%s'", MAX_INTERVAL, text);
    return value;
}

static uint64_t key(const char *text)
{
    uint64_t value;

    /* A mistyped key is nearly the key, so the message does not repeat it. */
    if (!read_number(text, &value))
        errx(EXIT_OWN_ERROR, "the M_Key must be a 64-bit number, such as 0x1f");
    return value;
}

static void set(struct sweep_options *options, const char *name, const char *text)
{
    if (strcmp(name, "ca") == 0)
        options->ca = text;
    else if (strcmp(name, "port") == 0)
        options->port = (int)count(name, text, MAX_PORT);
    else if (strcmp(name, "m-key") == 0)
        options->m_key = key(text);
    else if (strcmp(name, "readings") == 0)
        options->readings = count(name, text, MAX_READINGS);
    else if (strcmp(name, "interval") == 0)
        options->interval = seconds(text);
    else if (strcmp(name, "in-flight") == 0)
        options->in_flight = count(name, text, MAX_IN_FLIGHT);
    else if (strcmp(name, "lanes") == 0)
        options->lanes = true;
    else if (strcmp(name, "quiet") == 0)
        options->quiet = true;
    else if (strcmp(name, "check") == 0)
        options->check_only = true;
    else
        errx(EXIT_OWN_ERROR, "a sweep has no option '%s'", name);
}

struct sweep_options sweep_options_read(char **words)
{
    struct sweep_options options = {.interval = -1, .in_flight = DEFAULT_IN_FLIGHT};
    const char *m_key = getenv(M_KEY_VARIABLE);

    if (m_key && *m_key)
        set(&options, "m-key", m_key);
    for (; words[0] && words[1]; words += 2)
        set(&options, words[0], words[1]);
    if (!options.readings)
        options.readings = options.interval < 0 ? 1 : 2;
    if (options.interval < 0)
        options.interval = DEFAULT_INTERVAL;
    return options;
}

/* rdmadump's side of --sweep: takes the options, and makes rdmadump-sweep the command to record.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <err.h>
#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rdmadump/program.h"
#include "rdmadump/source.h"
#include "sweep_options.h"

#define PROGRAM "rdmadump-sweep"
#define MOST_OPTIONS 8

static bool wanted, has_options;
/* The program, and then a name and a text for each option. */
static const char *command[1 + 2 * MOST_OPTIONS + 1];

static void pass_on(const char *name, const char *text)
{
    const char **word = command + 1;

    while (*word && strcmp(*word, name) != 0)
        word += 2;
    word[0] = name;
    word[1] = text ? text : "";
    has_options = true;
}

#define PASSED_ON(function, name)                                                                  \
    static void function(const char *text)                                                         \
    {                                                                                              \
        pass_on(name, text);                                                                       \
    }

PASSED_ON(take_ca, "ca")
PASSED_ON(take_port, "port")
PASSED_ON(take_readings, "readings")
PASSED_ON(take_interval, "interval")
PASSED_ON(take_in_flight, "in-flight")
PASSED_ON(take_lanes, "lanes")

static void take_sweep(const char *text)
{
    (void)text;
    wanted = true;
}

/* The text is part of the command line, which ps shows for as long as the sweep lasts. */
static void take_m_key(const char *text)
{
    if (!*text)
        usage_error("--m-key needs a key");
    if (setenv(M_KEY_VARIABLE, text, true) != 0)
        err(EXIT_OWN_ERROR, "--m-key");
    memset((char *)text, 'x', strlen(text));
    has_options = true;
}

static bool settle(struct options *options)
{
    if (!wanted && has_options)
        usage_error("--ca, --port, --m-key, --readings, --interval, --in-flight and --lanes need "
                    "--sweep");
    if (!wanted)
        return false;
    if (options->command)
        usage_error("--sweep takes no command");
    if (options->quiet)
        pass_on("quiet", NULL);
    command[0] = program_private_file(PROGRAM);
    if (!command[0])
        errx(EXIT_OWN_ERROR, "this rdmadump cannot sweep: " PROGRAM " is missing. It is built "
                             "where the headers of libibnetdisc, libibmad and libibumad are "
                             "installed");
    options->command = (char **)command;
    options->own_command = true;
    return false;
}

/* Tries the port before the capture is created, so that a sweep without permission does not cost
 * the capture that the file holds now. */
static bool prepare(const struct recording *recording)
{
    const char *check[sizeof command / sizeof *command + 2] = {command[0], "check", ""};
    int status = 0;
    pid_t pid;

    (void)recording;
    if (!wanted)
        return true;
    memcpy((void *)(check + 3), (const void *)(command + 1), sizeof command - sizeof *command);
    errno = posix_spawn(&pid, check[0], NULL, NULL, (char **)check, environ);
    if (errno) {
        warn("%s", check[0]);
        return false;
    }
    waitpid(pid, &status, 0);
    if (WIFSIGNALED(status))
        warnx(PROGRAM ": %s", strsignal(WTERMSIG(status)));
    return status == 0;
}

static const struct source_option own_options[] = {
    {"sweep", .take = take_sweep},
    {"ca", .has_argument = true, take_ca},
    {"port", .has_argument = true, take_port},
    {"m-key", .has_argument = true, take_m_key},
    {"readings", .has_argument = true, take_readings},
    {"interval", .has_argument = true, take_interval},
    {"in-flight", .has_argument = true, take_in_flight},
    {"lanes", .take = take_lanes},
    {0},
};

const struct source sweep_source = {
    .help =
        "The fabric, in place of COMMAND:\n"
        "      --sweep            read links, routes, counters, P_Keys, subnet managers and\n"
        "                         firmware versions; nothing is changed or cleared\n"
        "      --ca NAME          through this adapter (default: the first that is active)\n"
        "      --port N           through this port of it\n"
        "      --m-key KEY        the subnet's M_Key; or set " M_KEY_VARIABLE "\n"
        "      --readings N       read ports and counters N times (default 1; 2 with --interval)\n"
        "      --interval SECONDS from one reading to the next (default 10)\n"
        "      --in-flight N      MADs that may await an answer at once (default 4)\n"
        "      --lanes            also SL-to-VL tables, which take ten times as long as the rest\n",
    .options = own_options,
    .settle = settle,
    .prepare = prepare,
};

/* Parses rdmadump's command line.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "options.h"

#include <assert.h>
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "extcap.h"
#include "filter.h"
#include "source.h"
#include "verbs.h"

#define DEFAULT_STALL_MS 2000
#define MIN_FILE_SIZE 1024

static const char help[] =
    "Usage: rdmadump [OPTION]... -w FILE [--] COMMAND [ARGUMENT]...\n"
    "       rdmadump [OPTION]... -w FILE -r CAPTURE\n"
    "Run COMMAND and record its RDMA control calls and management datagrams for Wireshark.\n"
    "\n"
    "Where to write:\n"
    "  -w, --write FILE       the capture; %h is the host and %p the process; - is standard\n"
    "                         output, and COMMAND's own output then goes to standard error\n"
    "  -C, --file-size SIZE   start a new file before one passes SIZE bytes (or K, M, G)\n"
    "  -W, --file-count N     with -C, keep only the newest N files\n"
    "\n"
    "What to record:\n"
    "  -r, --read CAPTURE     the records of an earlier capture, to filter or redact them\n"
    "  -e, --verbs LIST       only these verbs, such as 'reg_mr,*_qp'\n"
    "  -x, --exclude LIST     not these verbs\n"
    "  -Z, --failures         only calls that failed or hung, and asynchronous events\n"
    "      --data-path        also posting and polling, where they go through the kernel\n"
    "      --redact-keys      blank keys, and all that is not known to be free of them\n"
    "      --host NAME        record NAME in place of this host's name\n"
    "\n";

/* The sources' paragraphs come between the two. */
static const char help_end[] =
    "      --max-stall MS     how long COMMAND waits for a stalled disk or reader before\n"
    "                         calls are dropped and counted (default 2000; 0 never waits)\n"
    "  -q, --quiet            no summary unless something is wrong\n"
    "      --status-fd FD     write 'exited N' or 'killed N' to FD, if COMMAND did start\n"
    "      --list-verbs       print the names that -e and -x take\n"
    "  -h, --help             print this help\n"
    "  -V, --version          print the version\n"
    "\n"
    "The exit status is COMMAND's, or 125 if rdmadump could not start, 126 if COMMAND could not\n"
    "be run and 127 if it was not found.\n"
    "\n"
    "  rdmadump -w run.pcap -- ibv_devinfo -v\n"
    "  rdmadump -w - -- ibnetdiscover | tshark -r - -q -z ibmad,health\n"
    "  mpirun rdmadump -w 'run-%h-%p.pcap' -- ./app\n";

enum {
    OPTION_DATA_PATH = 256,
    OPTION_REDACT,
    OPTION_HOST,
    OPTION_STALL,
    OPTION_STATUS_FD,
    OPTION_LIST,
    OPTION_INTERFACES,
    OPTION_INTERFACE,
    OPTION_DLTS,
    OPTION_CONFIG,
    OPTION_CAPTURE,
    OPTION_FIFO,
    OPTION_COMMAND,
    OPTION_LOG,
    OPTION_CAPTURE_FILTER,
    OPTION_IGNORED,
    OPTION_OF_SOURCE, /* and up */
};

#define MAX_OPTIONS 64
#define OWN_LETTERS "+w:r:C:W:e:x:ZqhV"

/* The sources' options are added to these. */
static struct option long_options[MAX_OPTIONS + 1] = {
    {"write", required_argument, NULL, 'w'},
    {"read", required_argument, NULL, 'r'},
    {"file-size", required_argument, NULL, 'C'},
    {"file-count", required_argument, NULL, 'W'},
    {"verbs", required_argument, NULL, 'e'},
    {"exclude", required_argument, NULL, 'x'},
    {"failures", no_argument, NULL, 'Z'},
    {"data-path", no_argument, NULL, OPTION_DATA_PATH},
    {"redact-keys", no_argument, NULL, OPTION_REDACT},
    {"host", required_argument, NULL, OPTION_HOST},
    {"max-stall", required_argument, NULL, OPTION_STALL},
    {"quiet", no_argument, NULL, 'q'},
    {"status-fd", required_argument, NULL, OPTION_STATUS_FD},
    {"list-verbs", no_argument, NULL, OPTION_LIST},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    /* Wireshark's side of the extcap interface. */
    {"extcap-interfaces", no_argument, NULL, OPTION_INTERFACES},
    {"extcap-dlts", no_argument, NULL, OPTION_DLTS},
    {"extcap-config", no_argument, NULL, OPTION_CONFIG},
    {"extcap-interface", required_argument, NULL, OPTION_INTERFACE},
    {"extcap-version", optional_argument, NULL, OPTION_IGNORED},
    {"extcap-capture-filter", required_argument, NULL, OPTION_CAPTURE_FILTER},
    {"capture", no_argument, NULL, OPTION_CAPTURE},
    {"fifo", required_argument, NULL, OPTION_FIFO},
    {"command", required_argument, NULL, OPTION_COMMAND},
    {"command-log", required_argument, NULL, OPTION_LOG},
    {0},
};

static char letters[sizeof OWN_LETTERS + MAX_OPTIONS + MAX_OPTIONS] = OWN_LETTERS;
static const struct source_option *source_options[MAX_OPTIONS]; /* by place in long_options */

/* What only parsing needs. */
struct request {
    const char *file;
    const char *fifo;
    char *shell_command;
    const char *capture_filter;
    bool failures, data_path, without_command, wants_settings;
};

void usage_error(const char *message)
{
    if (message)
        warnx("%s", message);
    fputs("Try 'rdmadump --help'.\n", stderr);
    exit(EXIT_OWN_ERROR);
}

static _Noreturn void finish_printing(void)
{
    if (fflush(stdout) != 0)
        err(EXIT_OWN_ERROR, "standard output");
    exit(EXIT_SUCCESS);
}

uint64_t parse_number(const char *name, const char *text, uint64_t min, uint64_t max)
{
    static const char units[] = "KMG";
    char *end;

    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    const char *unit = *end && max > UINT32_MAX ? strchr(units, toupper((uint8_t)*end)) : NULL;
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;

    if (!isdigit((uint8_t)*text) || errno || end[unit != NULL] || number > max >> shift ||
        number << shift < min)
        errx(EXIT_OWN_ERROR, "%s takes a number from %llu to %llu, not '%s'", name,
             (unsigned long long)min, (unsigned long long)max, text);
    return number << shift;
}

static void add_source_option(const struct source_option *option)
{
    size_t place = 0;
    size_t end = strlen(letters);

    while (long_options[place].name)
        place++;
    assert(place < MAX_OPTIONS);
    source_options[place] = option;
    long_options[place] =
        (struct option){option->name, option->has_argument ? required_argument : no_argument, NULL,
                        option->letter ? option->letter : OPTION_OF_SOURCE + (int)place};
    letters[end] = option->letter;
    letters[end + 1] = option->letter && option->has_argument ? ':' : '\0';
}

static void add_sources(void)
{
    for (size_t i = 0; sources[i]; i++) {
        const struct source_option *option = sources[i]->options;

        for (; option && option->name; option++)
            add_source_option(option);
        if (sources[i]->verbs)
            verbs_add(sources[i]->verbs);
    }
}

static bool take_for_source(int option)
{
    for (size_t place = 0; long_options[place].name; place++) {
        if (source_options[place] && long_options[place].val == option) {
            source_options[place]->take(optarg);
            return true;
        }
    }
    return false;
}

static void answer(int option)
{
    switch (option) {
    case 'h':
        fputs(help, stdout);
        for (size_t i = 0; sources[i]; i++)
            if (sources[i]->help)
                printf("%s\n", sources[i]->help);
        fputs(help_end, stdout);
        break;
    case 'V':
        printf("rdmadump %s (record format %d)\n", RDMASHARK_VERSION, RECORD_VERSION);
        break;
    case OPTION_LIST:
        verbs_print_names();
        break;
    case OPTION_INTERFACES:
        extcap_print_interfaces();
        break;
    case OPTION_DLTS:
        extcap_print_link_types();
        break;
    default:
        usage_error(NULL);
    }
    finish_printing();
}

static void take(int option, struct options *options, struct request *request)
{
    switch (option) {
    case 'w':
        request->file = optarg;
        break;
    case 'r':
        options->input = optarg;
        break;
    case 'C':
        options->file_size = parse_number("--file-size", optarg, MIN_FILE_SIZE, INT64_MAX);
        break;
    case 'W':
        options->file_count = (unsigned)parse_number("--file-count", optarg, 1, INT_MAX);
        break;
    case 'e':
    case 'x':
        filter_add_verbs(optarg, option == 'e');
        break;
    case 'Z':
        request->failures = true;
        break;
    case OPTION_DATA_PATH:
        request->data_path = true;
        break;
    case OPTION_REDACT:
        options->redact = true;
        break;
    case OPTION_HOST:
        options->host = optarg;
        break;
    case OPTION_STALL:
        options->max_stall_ms = (unsigned)parse_number("--max-stall", optarg, 0, INT_MAX);
        break;
    case 'q':
        options->quiet = true;
        break;
    case OPTION_STATUS_FD:
        options->status_fd = (int)parse_number("--status-fd", optarg, STDERR_FILENO + 1, INT_MAX);
        if (fcntl(options->status_fd, F_SETFD, FD_CLOEXEC) != 0)
            err(EXIT_OWN_ERROR, "--status-fd %s", optarg);
        break;
    case OPTION_CAPTURE:
        options->extcap = options->quiet = true;
        break;
    case OPTION_INTERFACE:
        options->host_interface = strcmp(optarg, HOST_INTERFACE) == 0;
        break;
    case OPTION_CONFIG:
        request->wants_settings = true;
        break;
    case OPTION_FIFO:
        request->fifo = optarg;
        break;
    case OPTION_COMMAND:
        request->shell_command = optarg;
        break;
    case OPTION_LOG:
        options->log = optarg;
        break;
    case OPTION_CAPTURE_FILTER:
        request->capture_filter = optarg;
        break;
    case OPTION_IGNORED:
        break;
    default:
        if (!take_for_source(option))
            answer(option);
    }
}

static void settle_extcap(struct options *options, const struct request *request)
{
    static char *shell[] = {"/bin/sh", "-c", NULL, NULL};

    options->file = request->fifo;
    if (!request->fifo)
        usage_error("--capture needs --fifo");
    if (request->capture_filter && *request->capture_filter)
        extcap_refuse(request->fifo, "capture filters do not apply; use the Verbs setting");
    if (request->without_command)
        return;
    if (!request->shell_command || !*request->shell_command)
        extcap_refuse(request->fifo, "no command to record; give one in the interface's settings, "
                                     "or to tshark as -o 'extcap.rdmadump.command:COMMAND'");
    shell[2] = request->shell_command;
    options->command = shell;
}

static void settle_command_line(struct options *options, const struct request *request)
{
    /* Wireshark has a capture filter checked this way, and takes any output as the objection. */
    if (request->capture_filter && !request->file) {
        if (*request->capture_filter)
            puts("rdmadump takes no capture filter; use its Verbs setting");
        finish_printing();
    }
    if (!request->file || !*request->file)
        usage_error("say where to write the capture: -w FILE");
    if (!options->command && !request->without_command)
        usage_error("say what to record: rdmadump -w FILE -- COMMAND");
    if (strcmp(request->file, "-") != 0 && strcmp(request->file, "/dev/stdout") != 0)
        options->file = request->file;
    else if (isatty(STDOUT_FILENO))
        usage_error("a capture is not for a terminal; pipe it into tshark -r -");
}

void options_parse(int argc, char **argv, struct options *options)
{
    static struct utsname system;
    struct request request = {0};
    int option;

    *options = (struct options){.max_stall_ms = DEFAULT_STALL_MS, .status_fd = -1};
    add_sources();
    while ((option = getopt_long(argc, argv, letters, long_options, NULL)) != -1)
        take(option, options, &request);
    if (request.wants_settings) {
        extcap_print_settings(options->host_interface);
        finish_printing();
    }
    options->command = argv[optind] ? argv + optind : NULL;
    options->own_arguments_length = (size_t)(strchr(argv[optind - 1], '\0') - argv[0]);
    request.without_command = sources_settle(options);
    if (options->input && (request.without_command || options->command || options->host))
        usage_error("-r rewrites a capture: it takes no command, no --host and nothing to record");
    request.without_command |= options->input != NULL;
    if (request.without_command && options->command)
        usage_error("these options record without a command; leave out one or the other");

    if (options->extcap)
        settle_extcap(options, &request);
    else
        settle_command_line(options, &request);
    if (options->file_count && !options->file_size)
        usage_error("--file-count needs --file-size");

    options->host_chosen = options->host != NULL;
    if (!options->host) {
        uname(&system);
        options->host = system.nodename;
    } else if (!*options->host || strlen(options->host) >= HOST_SIZE) {
        usage_error("--host takes a name of 1 to 64 bytes");
    }
    filter_settle(request.failures, request.data_path);
}

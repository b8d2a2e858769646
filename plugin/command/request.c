/* The command line of rdmashark.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "request.h"

#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>

static const char help[] =
    "Usage: rdmashark [OPTION]... FILE...\n"
    "       rdmashark [OPTION]... -- COMMAND [ARGUMENT]...\n"
    "       rdmashark [OPTION]... --sweep | --snapshot | -p PID | --all\n"
    "Say what is wrong with an RDMA program, host, wire or fabric, and what was not judged.\n"
    "\n"
    "What to judge:\n"
    "  FILE...                captures of any kind, together and in order of time; - is\n"
    "                         standard input\n"
    "  -- COMMAND             run COMMAND and record it\n"
    "      --sweep            read the InfiniBand fabric\n"
    "      --snapshot         read this host's adapters and live QPs\n"
    "  -p, --pid PID          record a running process, until it ends or you press Ctrl-C\n"
    "      --all              record the whole host, until you press Ctrl-C\n"
    "\n"
    "The verdict:\n"
    "      --json             print JSON; COMMAND's output then goes to standard error\n"
    "      --ignore KIND,...  leave these kinds of finding out\n"
    "      --expect FILE      compare the fabric with this intended cabling\n"
    "  -o, --preference NAME:VALUE\n"
    "                         set a preference of Wireshark's, such as ibmad.node_name_map\n"
    "  -w, --write FILE       keep the capture that the verdict's frame numbers refer to\n"
    "\n"
    "Passed on to rdmadump:\n"
    "      --ca NAME  --port N  --m-key KEY  --readings N  --interval SECONDS  --lanes\n"
    "  -k, --stacks  --data-path  --redact-keys\n"
    "\n"
    "      --list-kinds       print the names that --ignore takes\n"
    "  -h, --help             print this help\n"
    "  -V, --version          print the version\n"
    "\n"
    "The exit status is 0 for no finding or only notes, 1 for a warning, 2 for an error, and 3\n"
    "when there is no verdict.\n";

static const char *const kind_names[] = {
#define KIND(id, name, ...) name,
#include "checks/all_kinds.def"
#undef KIND
    NULL,
};

enum {
    OPTION_JSON = 256,
    OPTION_IGNORE,
    OPTION_EXPECT,
    OPTION_LIST_KINDS,
    OPTION_SOURCE,   /* an option of rdmadump's that stands in place of a command */
    OPTION_RECORDER, /* any other of rdmadump's */
};

static const struct option options[] = {
    {"json", no_argument, NULL, OPTION_JSON},
    {"ignore", required_argument, NULL, OPTION_IGNORE},
    {"expect", required_argument, NULL, OPTION_EXPECT},
    {"preference", required_argument, NULL, 'o'},
    {"write", required_argument, NULL, 'w'},
    {"sweep", no_argument, NULL, OPTION_SOURCE},
    {"snapshot", no_argument, NULL, OPTION_SOURCE},
    {"all", no_argument, NULL, OPTION_SOURCE},
    {"pid", required_argument, NULL, 'p'},
    {"ca", required_argument, NULL, OPTION_RECORDER},
    {"port", required_argument, NULL, OPTION_RECORDER},
    {"m-key", required_argument, NULL, OPTION_RECORDER},
    {"readings", required_argument, NULL, OPTION_RECORDER},
    {"interval", required_argument, NULL, OPTION_RECORDER},
    {"lanes", no_argument, NULL, OPTION_RECORDER},
    {"stacks", no_argument, NULL, 'k'},
    {"data-path", no_argument, NULL, OPTION_RECORDER},
    {"redact-keys", no_argument, NULL, OPTION_RECORDER},
    {"list-kinds", no_argument, NULL, OPTION_LIST_KINDS},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

static void pass_to_recorder(request *asked, const char *dashes, const char *name)
{
    g_ptr_array_add(asked->recorder_options, g_strconcat(dashes, name, NULL));
    if (optarg)
        g_ptr_array_add(asked->recorder_options, optarg);
}

static void add_ignored(GString *ignored, const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);

    for (char **name = names; *name; name++) {
        if (!g_strv_contains(kind_names, *name))
            errx(EXIT_NO_VERDICT, "no kind of finding is called '%s'; see --list-kinds", *name);
        g_string_append_printf(ignored, "%s,", *name);
    }
}

static void print_and_exit(int option)
{
    g_autofree char *kinds = g_strjoinv("\n", (char **)kind_names);

    if (option == 'h')
        fputs(help, stdout);
    else
        puts(option == 'V' ? "rdmashark " RDMASHARK_VERSION : kinds);
    exit(EXIT_OK);
}

static void take_options(request *asked, int argc, char **argv)
{
    g_autoptr(GString) ignored = g_string_new("");
    int option, index;

    while ((option = getopt_long(argc, argv, "o:w:p:khV", options, &index)) != -1) {
        asked->records |= option == OPTION_SOURCE || option == 'p';
        if (option == OPTION_SOURCE || option == OPTION_RECORDER)
            pass_to_recorder(asked, "--", options[index].name);
        else if (option == 'p' || option == 'k')
            pass_to_recorder(asked, "-", option == 'p' ? "p" : "k");
        else if (option == OPTION_JSON)
            asked->json = true;
        else if (option == OPTION_IGNORE)
            add_ignored(ignored, optarg);
        else if (option == OPTION_EXPECT)
            g_ptr_array_add(asked->preferences, g_strconcat("ibmad.expect:", optarg, NULL));
        else if (option == 'o')
            g_ptr_array_add(asked->preferences, optarg);
        else if (option == 'w')
            asked->keep_as = optarg;
        else if (option == '?')
            exit(EXIT_NO_VERDICT);
        else
            print_and_exit(option);
    }
    if (ignored->len)
        g_ptr_array_add(asked->preferences, g_strconcat("rdma.ignore:", ignored->str, NULL));
    while (optind < argc)
        g_ptr_array_add(asked->files, argv[optind++]);
}

/* No option is named like "-run.pcap", so a file of that name is meant. */
static bool is_dashed_file(const char *word)
{
    return word[0] == '-' && strchr(word, '.') && g_file_test(word, G_FILE_TEST_EXISTS);
}

request request_parse(int argc, char **argv)
{
    request asked = {g_ptr_array_new(), .recorder_options = g_ptr_array_new(),
                     .preferences = g_ptr_array_new()};
    int own = 1;

    for (; own < argc && !g_str_equal(argv[own], "--"); own++) {
        if (is_dashed_file(argv[own]))
            argv[own] = g_strconcat("./", argv[own], NULL);
    }
    argv[0] = program_invocation_short_name;
    take_options(&asked, own, argv);

    /* A command's name has no leading dash: there, "--" has its usual meaning. */
    if (own + 1 < argc && argv[own + 1][0] != '-')
        asked.command = argv + own + 1;
    for (int i = own + 1; i < argc && !asked.command; i++)
        g_ptr_array_add(asked.files, argv[i]);

    asked.records |= asked.command != NULL;
    if (!asked.records && !asked.files->len)
        errx(EXIT_NO_VERDICT, "give a FILE, -- COMMAND or --sweep; see --help");
    if (!asked.records && asked.recorder_options->len)
        errx(EXIT_NO_VERDICT, "%s is for recording; add -- COMMAND or --sweep",
             (char *)asked.recorder_options->pdata[0]);
    if (g_strcmp0(asked.keep_as, "-") == 0)
        errx(EXIT_NO_VERDICT, "-w needs a file, since the verdict goes to standard output");
    return asked;
}

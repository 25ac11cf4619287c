package main

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInvalidCommandLine_CreatesNoDataDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	s := newTestCLI(t).withEnv("LAUREL_STORE=")
	for _, line := range []string{"top b", "rank b ada", "stats b", "rankings b", "board list", "board show b", "board delete b", "submit b ada 1", "top b --store ."} {
		s.requireExit(exitFailure, "there is no Laurel data directory", line)
	}
	s.requireExit(exitFailure, "timezone", "board create b --timezone Mars/Olympus")
	for line, message := range map[string]string{
		"topp b":                              "did you mean top",
		"help topp":                           "did you mean top",
		"board create b --max-staleness -1s":  "--max-staleness",
		"board make":                          "not a command",
		"top":                                 "BOARD is missing",
		"top b -5":                            `unexpected argument "-5"`,
		"top b --nope":                        "--nope",
		"top b --limit 0":                     "--limit",
		"top b --format xml":                  "table, json, csv",
		"top b --at yesterday":                "2026-03-02",
		"top b --offset 1 --cursor x":         "pass only one",
		"submit b ada":                        "SCORE is missing",
		"submit b ada lots":                   "SCORE",
		"submit b ada 1 --data {":             "--data",
		"submit b ada --value a":              "points=3",
		"submit b a --value a=1 --value a=2":  "twice",
		"board update b":                      "nothing to change",
		"board create b --op max":             "best, set, add",
		"board create b --column a:up":        `"up"`,
		"board create b --store mysql://h/db": "not a known scheme",
		"board create b --store redis:/h":     "looks like a network address",
		"board create b --store 10.0.0.1:80":  "looks like a network address",
	} {
		s.requireExit(exitUsage, message, line)
	}
	requireEmptyDirectory(t, ".")
}

func TestRejectedFirstCommand_LeavesNoDataDirectory(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	occupied, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer occupied.Close()
	s.requireExit(exitFailure, "is not a valid board name", "board create", "my board")
	s.requireExit(exitFailure, "is not a valid board name", "key create --board", "my board")
	s.requireExit(exitFailure, "is not an HTTP or HTTPS URL", "webhook add game.example")
	s.requireExit(exitFailure, `no column "member"`, "import b", s.writeFile("orders.csv", "product,n\ncap,1\n"))
	s.requireExit(exitFailure, "is a directory", "import b", t.TempDir())
	s.requireExit(exitFailure, "the argument order is BOARD FILE", "import", s.writeFile("orders.csv", ""), "sellers")
	s.requireExit(exitFailure, "use another --listen", "serve --listen "+occupied.Addr().String())
	s.requireExit(exitUsage, "use a value like 127.0.0.1:7700", "serve --listen 7700")
	require.NoDirExists(t, s.dataDirectory)
}

func TestEmptyScopeOrPeriod_DoesNotWidenSelection(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	s.mustRun("board create p")
	s.mustRun("submit p ada 1 --scope jp")
	file := s.writeFile("a.csv", "member,score\nbo,1\n")
	for _, line := range []string{
		"close p --scope=", "close p --period=", "close p --period all --scope=", "close p --scope jp --period=", "remove p ada --period=",
		"top p --period=", "export p --period=", "board create q --period=", "import p --into-period= " + file, "import p --into-scope= " + file,
	} {
		s.requireExit(exitUsage, "is empty; ", line)
	}
	s.requireExit(exitUsage, "omit", "rebuild --all --scope=")
	for _, flag := range []string{"--scope=", "--ago 0"} {
		s.mustRun("submit p ada 1")
		s.mustRun("remove p ada " + flag)
		s.requireOutput("rankings p", "PERIOD  SCOPE  ENTRIES  STATE\nall     jp           1  open\n")
	}
}

func TestInvalidSourceAndArchiveFlags_AreUsageErrors(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	for line, message := range map[string]string{
		"board create b --sql oracle:x":                        "postgres://",
		"rebuild":                                              "BOARD or --all",
		"rebuild b --all":                                      "BOARD or --all",
		"rebuild --all --scope jp":                             "from the rows",
		"rebuild b --source sqlite:x":                          "--query",
		"verify b --query x":                                   "--source",
		"refresh b ada --source x --query x":                   "sqlite:",
		"rebuild b --source sqlite:x --query x --query-file x": "pass only one",
		"serve --listen 127.0.0.1:0 --read-through":            "--source",
		"serve --listen 127.0.0.1:0 --flush b --sql none":      "--sql",
		"history b ada --periods 0":                            "1-400",
		"copy b":                                               "the board itself",
		"copy b c --to-sql none":                               "--to",
	} {
		s.requireExit(exitUsage, message, line)
	}
	for _, schedule := range []string{"b every=1ms", "b top=0", "b soon", "b scope=jp top=1"} {
		s.requireExit(exitUsage, "use a value like", "serve --listen 127.0.0.1:0 --flush", schedule)
	}
	require.NoDirExists(t, s.dataDirectory)
}

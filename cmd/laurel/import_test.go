package main

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImport_RoundTripsThroughExport(t *testing.T) {
	s := newTestCLI(t)
	orders := s.writeFile("orders.csv", "Orders 2026\n\nDate;Category;Product;Quantity\n02.03.2026;Shoes;Runner;2\n14.03.2026;Shoes;Boot;3\n20.03.2026;Hats;Cap;4\n28.03.2026;Shoes;Runner;5\n01.04.2026;Shoes;Boot;1\n")
	const line = "import sellers --op add --period month --member product --score quantity --time date --scope category"
	requireContainsAll(t, s.mustRun(line+" --dry-run", orders).stdout, "header on line 3", "2026-03-02 00:00:00Z")
	require.NoDirExists(t, s.dataDirectory)
	s.requireOutput(line+" "+orders, "5 rows for the new board sellers: 5 applied.\n")
	s.requireExit(exitSuccess, "--again", line, orders)
	s.requireExit(exitFailure, `has "add", not "best"`, line+" --op best", orders)
	s.requireStandings("top sellers --period 2026-03 --scope Shoes", "Runner=7 Boot=3")

	s.requireOutput("export sellers --period 2026-04 --scope Shoes", "period,scope,rank,member,score,time,data\n2026-04,Shoes,1,Boot,1,2026-04-01T00:00:00Z,\n")
	exported, workbook := s.mustRun("export sellers").stdout, filepath.Join(t.TempDir(), "all.xlsx")
	s.mustRun("export sellers --output", workbook)
	s.requireExit(exitFailure, "no board", "export nothing --output", workbook)
	s.mustRun("import copy --spec", s.writeFile("spec.json", s.mustRun("board show sellers --format json").stdout), workbook)
	s.stdin = exported
	s.mustRun("import piped -")
	s.requireOutput("export copy", exported)
	s.requireOutput("export piped", exported)
}

func TestImport_RejectsInvalidInput(t *testing.T) {
	s := newTestCLI(t)
	s.requireExit(exitFailure, `no column "member"`, "import b", s.writeFile("long.csv", "player,score\n"+strings.Repeat("ada,1\n", 1<<20)))
	s.requireExit(exitFailure, "more decimals", "import b", s.writeFile("a.csv", "member,score\na,1.5\n"), "--spec", s.writeFile("spec.json", `{"decimals":0}`))
	s.requireExit(exitUsage, "--zset", "import b - --unpack-time")
	s.stdin = strings.Repeat("x", 5<<20)
	s.requireExit(exitFailure, "longer than 1 MiB", "import b -")
}

func TestImport_WarnsOfDoubleCountingWithoutTimeColumn(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	s.requireExit(exitSuccess, "or its rows count twice", "import b --op add --period month", s.writeFile("orders.csv", "date,member,score\n2026-03-02,cap,1\n"))
}

func TestImport_ExplainsHowToResumeAfterInterrupt(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	var stderr strings.Builder
	a := newApp(strings.NewReader(""), io.Discard, &stderr, func(name string) string { return s.env[name] })
	status := a.run(ctx, []string{"import", "b", s.writeFile("scores.csv", "member,score\nada,1\n")})
	require.Equal(t, exitFailure, status)
	require.Equal(t, "laurel: interrupted; run the same import again to finish it\n", stderr.String())
}

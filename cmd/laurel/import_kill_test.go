//go:build unix

package main

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/transfer"
)

// The store is Redis, so that the test can read the board while the import is running.
func TestImport_AppliesEachRowOnceAfterKill(t *testing.T) {
	const memberCount, rowsPerMember = 5000, 6
	redis := redistest.StartSingle(t)
	s := newTestCLI(t).withEnv("LAUREL_STORE="+redis.URL(), "TMPDIR="+t.TempDir())
	var file strings.Builder
	file.WriteString("member,score\n")
	for i := range memberCount * rowsPerMember {
		file.WriteString(strconv.Itoa(i%memberCount) + ",1\n")
	}
	line := "import b --op add --format json " + s.writeFile("rows.csv", file.String())
	p := s.startProcess(line)
	testutil.WaitUntil(t, "the first rows are imported", func() bool {
		return strings.Contains(s.run("top b --limit 1 --format json").stdout, `"rank":1`)
	})
	_ = p.cmd.Process.Kill() // it may have finished
	<-p.exited
	requireEmptyDirectory(t, s.env["TMPDIR"])
	report := decodeJSON[transfer.Report](t, s.mustRun(line).stdout)
	t.Logf("the import was killed after %d rows", report.Earlier)
	require.NotZero(t, report.Earlier)
	require.Equal(t, memberCount*rowsPerMember, report.Earlier+report.Applied)
	for _, direction := range []string{"", " --reverse"} {
		page := decodeJSON[laurel.Page](t, s.mustRun("top b --limit 1 --format json"+direction).stdout)
		require.Equal(t, memberCount, page.Total)
		require.Equal(t, strconv.Itoa(rowsPerMember), page.Entries[0].Score.String())
	}
}

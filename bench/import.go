package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/store/embedded"
	"github.com/laurel/laurel/transfer"
)

func init() { suites["import"] = importSuite }

func importSuite(r *benchmarkRun) {
	dir, remove := tempDir()
	defer remove()
	set := r.startRedis()
	defer set.stop()
	csv, commands := filepath.Join(dir, "rows.csv"), filepath.Join(dir, "rows.resp")

	const fresh = "a CSV, checked and synced / redis-cli --pipe"
	if r.isRowSelected(fresh) {
		r.writeRows(csv, "member,score\n", r.members, csvRow)
		r.writeRows(commands, "", r.members, zaddRow)
		r.compareRounds(fresh, " ms", func() float64 { return r.importFile(csv, laurel.Spec{}) }, func() float64 { return set.pipe(commands) })
	}
	const long = "ten rows for each member / one"
	if r.isRowSelected(long) {
		longer, sums := filepath.Join(dir, "longer.csv"), laurel.Spec{Op: laurel.Add}
		r.writeRows(csv, "member,score\n", r.members, csvRow)
		r.writeRows(longer, "member,score\n", 10*r.members, csvRow)
		r.compareRounds(long, " ms", func() float64 { return r.importFile(longer, sums) }, func() float64 { return r.importFile(csv, sums) })
	}
}

type rowWriter func(w io.Writer, member, score string)

func csvRow(w io.Writer, member, score string) { must(fmt.Fprintf(w, "%s,%s\n", member, score)) }

func zaddRow(w io.Writer, member, score string) {
	must(fmt.Fprintf(w, "*4\r\n$4\r\nZADD\r\n$%d\r\n%s\r\n$%d\r\n%s\r\n$%d\r\n%s\r\n", len(setKey), setKey, len(score), score, len(member), member))
}

// writeRows gives both sides the same members and scores, and syncs the file so that no round pays for it.
func (r *benchmarkRun) writeRows(path, header string, rows int, row rowWriter) {
	file, c := must(os.Create(path)), r.newCaller(1)
	out := bufio.NewWriter(file)
	must(out.WriteString(header))
	for i := range rows {
		row(out, memberID(i%r.members), strconv.FormatInt(c.firstScore(), 10))
	}
	check(out.Flush())
	check(file.Sync())
	check(file.Close())
}

// importFile times all that the command does: it opens a new embedded store, imports, and closes it.
func (r *benchmarkRun) importFile(path string, spec laurel.Spec) float64 {
	dir, remove := tempDir()
	defer remove()
	file := must(os.Open(path))
	defer file.Close()
	return measureMilliseconds(func() {
		db := must(laurel.Open(r.ctx, must(embedded.Open(dir)), laurel.Config{}))
		if report := must(transfer.Import(r.ctx, db, "bench", file, transfer.Options{Spec: spec})); report.Applied < r.members {
			check(fmt.Errorf("only %d rows were applied", report.Applied))
		}
		check(db.Close())
	})
}

func (s sortedSet) pipe(path string) float64 {
	check(s.client.Del(s.ctx, setKey).Err())
	host, port, err := net.SplitHostPort(s.server.Addr)
	check(err)
	file := must(os.Open(path))
	defer file.Close()
	cli := exec.CommandContext(s.ctx, "redis-cli", "-h", host, "-p", port, "--pipe")
	cli.Stdin, cli.Stderr = file, os.Stderr
	return measureMilliseconds(func() { check(cli.Run()) })
}

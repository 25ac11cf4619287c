package main

import (
	"path/filepath"
	"testing"
)

func TestExport_RejectsUnsupportedExtension(t *testing.T) {
	t.Parallel()
	s, dir := newTestCLI(t), t.TempDir()
	s.mustRun("board create laps --order asc --decimals 3")
	s.requireOutput("submit laps ada 1:23.456", "applied: ada has 83.456, rank 1 in period all\n")
	for _, name := range []string{"laps.json", "laps.xls", "laps.csv.gz"} {
		s.requireExit(exitUsage, "or pass --format", "export laps --output", filepath.Join(dir, name))
	}
	requireEmptyDirectory(t, dir)
	s.mustRun("export laps --format jsonl --output", filepath.Join(dir, "laps.json"))
	invalidPath := filepath.Join(dir, "missing", "laps.csv")
	s.requireExit(exitFailure, "write "+invalidPath+": ", "export laps --output", invalidPath)
}

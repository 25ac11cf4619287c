package main

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

// publishedDataPath returns the path of a file of real results, which are outside the repository. It skips the
// test if the file is missing.
func publishedDataPath(t *testing.T, name string) string {
	path := filepath.Join("..", "..", "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("no published results: %v", err)
	}
	return path
}

// forEachPublishedTable groups the rows of the CSV file name by their first cell, which identifies a ranking, and
// calls check for each group.
func forEachPublishedTable(t *testing.T, name string, expectedRowCount int, check func(ranking string, rows [][]string)) {
	file, err := os.Open(publishedDataPath(t, name))
	require.NoError(t, err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows[1:], expectedRowCount)
	tables := map[string][][]string{}
	for _, row := range rows[1:] {
		tables[row[0]] = append(tables[row[0]], row[1:])
	}
	for ranking, rows := range tables {
		check(ranking, rows)
	}
}

func TestImport_ReproducesPremierLeagueTables(t *testing.T) {
	s := newTestCLI(t)
	s.mustRun("import league --member team --time date --scope season", publishedDataPath(t, "premier-league/results.csv"), "--spec", publishedDataPath(t, "premier-league/spec.json"))
	forEachPublishedTable(t, "premier-league/tables.csv", 624, func(season string, rows [][]string) {
		entries := s.getEntriesByMember("top league --limit 22 --scope " + season)
		require.Len(t, entries, len(rows), season)
		for _, row := range rows {
			e := entries[row[1]]
			actual := [5]string{strconv.Itoa(e.Rank), e.Member, e.Values.Get("points").String(), e.Values.Get("goal_difference").String(), e.Values.Get("goals_for").String()}
			require.Equal(t, [5]string(row), actual, season)
		}
	})
}

func TestImport_ReproducesFormula1Standings(t *testing.T) {
	s := newTestCLI(t)
	s.mustRun("import drivers --op add --period year --ranks shared --member driver --score points --time date", publishedDataPath(t, "formula-1/results.csv"))
	forEachPublishedTable(t, "formula-1/standings.csv", 611, func(year string, rows [][]string) {
		entries, tieCounts := s.getEntriesByMember("top drivers --limit 40 --period "+year), map[laurel.Number]int{}
		for _, e := range entries {
			tieCounts[e.Score]++
		}
		for _, row := range rows {
			position, err := strconv.Atoi(row[0])
			require.NoError(t, err)
			// The championship breaks ties by wins, which the board does not record, so any rank within the tie
			// matches.
			entry := entries[row[1]]
			require.Equal(t, row[2], entry.Score.String(), "%s: %v", year, row)
			require.GreaterOrEqual(t, position, entry.Rank, "%s: %v", year, row)
			require.Less(t, position, entry.Rank+tieCounts[entry.Score], "%s: %v", year, row)
		}
	})
}

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIncompleteDataDirectory_IsRefused(t *testing.T) {
	t.Parallel()
	for lostFiles, expectedMessage := range map[string]string{
		"archive.db":                       "has lost its archive",
		"pebble laurel.format":             "restore the data directory",
		"pebble laurel.format laurel.lock": "restore the data directory",
	} {
		t.Run(lostFiles, func(t *testing.T) {
			s := newTestCLI(t)
			s.mustRun("board create cup")
			for name := range strings.FieldsSeq(lostFiles) {
				require.NoError(t, os.RemoveAll(filepath.Join(s.dataDirectory, name)))
			}
			s.requireExit(exitFailure, expectedMessage, "board create other")
			s.requireExit(exitFailure, expectedMessage, "backup "+filepath.Join(s.dataDirectory, "copy"))
			s.requireFindings(exitFailure, "fail store: .*"+expectedMessage)
			if lostFiles == "archive.db" {
				require.NoError(t, os.Remove(filepath.Join(s.dataDirectory, "archive.expected")))
				s.mustRun("board show cup")
			}
		})
	}
}

package connect

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/laurel/laurel/cmd/laurel/internal/fsutil"
)

const formatFile = "laurel.format"

// archiveFiles are created only after formatFile.
var archiveFiles = []string{ArchiveFile, ExternalArchiveMarker, expectedArchiveMarker}

func containsAnyFile(directory string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return fsutil.Exists(filepath.Join(directory, name)) })
}

// containsStore reports whether directory contains a store, including an incomplete one.
func containsStore(directory string) bool {
	return containsAnyFile(directory, formatFile, "laurel.lock") || containsAnyFile(directory, archiveFiles...)
}

// checkDataDirectory returns an error if directory has lost its store or its archive. embedded.Open verifies the
// files within the store.
func checkDataDirectory(directory string) error {
	if containsAnyFile(directory, archiveFiles...) {
		for _, name := range []string{formatFile, "pebble"} {
			if !containsAnyFile(directory, name) {
				return fmt.Errorf("%s has an archive but no %s; restore the data directory from a backup, or move it away to start empty", directory, name)
			}
		}
	}
	if containsAnyFile(directory, expectedArchiveMarker) && !containsArchive(directory) {
		return fmt.Errorf("%s has lost its archive (%s or %s); restore that file from a backup, or delete %s to continue without the archived rankings",
			directory, ArchiveFile, ExternalArchiveMarker, filepath.Join(directory, expectedArchiveMarker))
	}
	return nil
}

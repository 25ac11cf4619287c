package connect

import (
	"context"
	"os"
	"path/filepath"

	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/fsutil"
)

// Files in a data directory.
const (
	// ArchiveFile is the default SQLite archive.
	ArchiveFile = "archive.db"
	// ExternalArchiveMarker marks a data directory whose archive is a database that --sql specified. Without it,
	// a command that omitted --sql would create a second archive and split the history between the two.
	ExternalArchiveMarker = "archive.elsewhere"
	// expectedArchiveMarker marks a data directory that has had ArchiveFile or ExternalArchiveMarker, so that
	// their loss is detected.
	expectedArchiveMarker = "archive.expected"
)

// openArchive opens the archive at url or, if url is "", the default one in dataDirectory. It returns nil if the
// store has no SQL database. dataDirectory is "" on Redis; otherwise the caller must hold its lock.
func openArchive(ctx context.Context, url, dataDirectory string) (*archive.SQL, error) {
	defaultURL := "sqlite:" + filepath.Join(dataDirectory, ArchiveFile)
	markerPath := filepath.Join(dataDirectory, ExternalArchiveMarker)
	switch {
	case url == flags.NoSQL, url == "" && (dataDirectory == "" || fsutil.Exists(markerPath)):
		return nil, nil
	case url == "":
		return archive.Open(ctx, defaultURL)
	case dataDirectory != "" && !fsutil.Exists(markerPath) && flags.ResolveSQLURL(url) != flags.ResolveSQLURL(defaultURL):
		if err := writeExternalArchiveMarker(dataDirectory); err != nil {
			return nil, err
		}
	}
	return archive.Open(ctx, url)
}

// recordArchive writes expectedArchiveMarker once dataDirectory has an archive. sql is the open archive, or nil.
func recordArchive(ctx context.Context, sql *archive.SQL, dataDirectory string) error {
	if dataDirectory == "" || fsutil.Exists(filepath.Join(dataDirectory, expectedArchiveMarker)) {
		return nil
	}
	if sql != nil && !containsArchive(dataDirectory) {
		_ = sql.Ping(ctx) // creates ArchiveFile; boards work without it, and the next open tries again
	}
	if !containsArchive(dataDirectory) {
		return nil
	}
	return writeExpectedArchiveMarker(dataDirectory)
}

func containsArchive(directory string) bool {
	info, err := os.Stat(filepath.Join(directory, ArchiveFile))
	return err == nil && info.Size() > 0 || fsutil.Exists(filepath.Join(directory, ExternalArchiveMarker))
}

func writeExpectedArchiveMarker(directory string) error {
	const content = "Laurel refuses this data directory if it has neither archive.db nor archive.elsewhere.\n"
	return os.WriteFile(filepath.Join(directory, expectedArchiveMarker), []byte(content), 0o600)
}

func writeExternalArchiveMarker(directory string) error {
	const content = "This folder's archive is the database that --sql named. Give the same --sql to every command.\n"
	return os.WriteFile(filepath.Join(directory, ExternalArchiveMarker), []byte(content), 0o600)
}

// ValidateSQLURL rejects an invalid url, the value of flagName, before any file is created.
func ValidateSQLURL(ctx context.Context, flagName, url string) error {
	if url == "" || url == flags.NoSQL {
		return nil
	}
	sql, err := archive.Open(ctx, url)
	if err != nil {
		return flags.UsageErrorf("%s: %w", flagName, err)
	}
	return sql.Close()
}

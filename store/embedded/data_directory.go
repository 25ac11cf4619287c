package embedded

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	formatFile  = "laurel.format"
	lockFile    = "laurel.lock"
	databaseDir = "pebble"

	formatVersion  = 1
	formatTemplate = "laurel folder format %d\n"
)

// openDataDirectory locks, verifies and opens dir. It writes the format file last, so a directory that has a
// format file must also have a database.
func (s *Store) openDataDirectory(dir string) error {
	err := makeDir(s.fs, dir)
	if err != nil {
		return err
	}
	if err := ensureDatabaseDir(s.fs, dir); err != nil {
		return err
	}
	if s.directoryLock, err = lockDirectory(s.fs, dir); err != nil {
		return err
	}
	initialized, err := checkFormatFile(s.fs, dir)
	if err != nil {
		return err
	}
	s.cache = newBlockCache()
	syncedRecords, err := s.prepareDatabase(initialized)
	if err != nil {
		return wrapCorruption(err)
	}
	if err := s.openDatabase(syncedRecords); err != nil {
		return err
	}
	if err := s.loadCatalog(); err != nil {
		return wrapCorruption(err)
	}
	if initialized {
		// A killed process may have left a checkpoint, which would retain deleted rows.
		return s.fs.RemoveAll(s.fs.PathJoin(dir, checkpointDir))
	}
	return s.initializeDataDirectory(dir)
}

// ensureDatabaseDir creates the database directory of a new data directory. It runs before the lock file is
// created, so a lock file without a database directory proves that the database was lost.
func ensureDatabaseDir(fileSystem vfs.FS, dir string) error {
	isMissing := func(name string) bool {
		_, err := fileSystem.Stat(fileSystem.PathJoin(dir, name))
		return errors.Is(err, fs.ErrNotExist)
	}
	if isMissing(lockFile) && isMissing(formatFile) {
		return makeDir(fileSystem, fileSystem.PathJoin(dir, databaseDir))
	}
	if isMissing(databaseDir) {
		return fmt.Errorf("%s/ is missing; restore the data directory from a backup, or delete the data directory to start empty", databaseDir)
	}
	return nil
}

// prepareDatabase replaces s.disk, and returns the verified sync records. If mustExist is set, it also calls
// verifyDatabase. It modifies no file.
func (s *Store) prepareDatabase(mustExist bool) ([]syncRecord, error) {
	path := s.fs.PathJoin(s.dataDirectory, databaseDir)
	s.disk = newErrorCapturingFS(s.fs, path)
	syncedRecords, err := verifySyncRecords(s.fs, path)
	if err == nil && mustExist {
		err = s.verifyDatabase(path)
	}
	return syncedRecords, err
}

// openDatabase opens Pebble for writing. syncedRecords is the result of prepareDatabase.
func (s *Store) openDatabase(syncedRecords []syncRecord) (err error) {
	if s.disk.syncRecords, err = openSyncRecordFile(s.fs, s.disk.databasePath, syncedRecords); err != nil {
		return err
	}
	if s.db, err = pebble.Open(s.disk.databasePath, s.pebbleOptions()); err != nil {
		return err
	}
	return s.disk.err()
}

// verifyDatabase opens the database read-only and checks that it contains sentinelKey. In read-write mode,
// Pebble would treat a truncated manifest as a smaller database and delete the files that it no longer
// references.
func (s *Store) verifyDatabase(path string) (err error) {
	options := s.pebbleOptions()
	options.ReadOnly = true
	db, err := pebble.Open(path, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	_, value, err := db.Get(sentinelKey)
	if err != nil {
		return fmt.Errorf("read the sentinel record: %w", err)
	}
	return value.Close()
}

// initializeDataDirectory writes the sentinel record and the format file of a new data directory.
func (s *Store) initializeDataDirectory(dir string) error {
	if s.lastShardID.Load() != 0 {
		return fmt.Errorf("the data directory contains data but no %s; restore that file from a backup", formatFile)
	}
	if err := s.db.Set(sentinelKey, nil, pebble.Sync); err != nil {
		return err
	}
	// After the flush, the sentinel record is reachable only through the manifest.
	if err := errors.Join(s.db.Flush(), s.disk.err()); err != nil {
		return err
	}
	return writeFormatFile(s.fs, dir)
}

func readFilePrefix(fileSystem vfs.FS, path string, maxBytes int64) ([]byte, error) {
	file, err := fileSystem.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxBytes))
}

func checkFormatFile(fileSystem vfs.FS, dir string) (found bool, err error) {
	content, err := readFilePrefix(fileSystem, fileSystem.PathJoin(dir, formatFile), 1<<10)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	var version int
	if _, err := fmt.Sscanf(string(content), formatTemplate, &version); err != nil || version < 1 {
		return false, fmt.Errorf("%s is corrupt; restore it from a backup", formatFile)
	}
	if version > formatVersion {
		return false, fmt.Errorf("the data directory has format %d and this version of Laurel reads format %d; upgrade Laurel", version, formatVersion)
	}
	return true, nil
}

func writeFormatFile(fileSystem vfs.FS, dir string) error {
	path := fileSystem.PathJoin(dir, formatFile)
	file, err := fileSystem.Create(path+".new", vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, formatTemplate, formatVersion)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := fileSystem.Rename(path+".new", path); err != nil {
		return err
	}
	return syncDir(fileSystem, dir)
}

// makeDir creates dir and any missing parents with mode 0700, and syncs each parent.
func makeDir(fileSystem vfs.FS, dir string) error {
	_, err := fileSystem.Stat(dir)
	parent := fileSystem.PathDir(fileSystem.PathJoin(dir))
	if !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDir(fileSystem, parent); err != nil {
		return err
	}
	if err := fileSystem.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return syncDir(fileSystem, parent)
}

func syncDir(fileSystem vfs.FS, path string) error {
	dir, err := fileSystem.OpenDir(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

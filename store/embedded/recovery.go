package embedded

import (
	"errors"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/laurel/laurel/internal/wait"
)

const (
	probeFile = "probe.tmp"
	// probeBytes is the space that opening Pebble needs, to flush the logs that it replays.
	probeBytes = 4 * memTableSize
)

// runRecovery calls recoverDatabase every recoveryInterval while the disk has failed, until the store closes. It
// does not recover from corruption, which reopening cannot repair.
func (s *Store) runRecovery() {
	for {
		disk := s.reportedDisk.Load()
		select {
		case <-s.lifetime.Done():
			return
		case <-disk.failed:
		case <-disk.closing: // Scrub is replacing the disk
		}
		if errors.Is(disk.err(), errCorrupt) || !wait.SleepContext(s.lifetime, s.recoveryInterval) {
			return
		}
		s.recoverDatabase()
	}
}

// recoverDatabase reopens the database if the disk has failed and is writable again. DiskError reports the result.
func (s *Store) recoverDatabase() {
	// Without the probe, a failed reopen would also stop the reads that the failed database still serves.
	if s.DiskError() != nil && s.probeDisk() == nil {
		_ = s.reopenDatabase()
	}
}

// probeDisk writes, syncs and removes a file of probeBytes.
func (s *Store) probeDisk() error {
	if err := s.beginOperation(); err != nil {
		return err
	}
	defer s.endOperation()
	path := s.fs.PathJoin(s.dataDirectory, probeFile)
	file, err := s.fs.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, probeBytes))
	return errors.Join(err, file.Sync(), file.Close(), s.fs.Remove(path))
}

// reopenDatabase closes and opens Pebble while every other operation waits. Loaded indexes and change logs are
// retained, except in a shard whose last commit had an unknown outcome. An error is recorded as a disk failure.
func (s *Store) reopenDatabase() error {
	s.closeMu.Lock()
	defer s.closeMu.Unlock()
	if s.closed.Load() {
		return errClosed
	}
	var shards []*shardState
	for _, value := range s.shards.Range {
		sh := value.(*shardState)
		sh.mu.Lock()
		defer sh.mu.Unlock()
		sh.stale = sh.stale || sh.pinnedSnapshot != nil
		_ = sh.unpinSnapshot() // closing a snapshot cannot fail
		shards = append(shards, sh)
	}
	closeErr := s.closeDatabase() // every acknowledged commit is synced, so an error here loses nothing
	syncedRecords, err := s.prepareDatabase(closeErr != nil || s.disk.err() != nil)
	defer s.reportedDisk.Store(s.disk)
	if err == nil {
		err = s.openDatabase(syncedRecords)
	}
	if err == nil {
		err = s.loadCatalog()
	}
	if err != nil {
		s.disk.recordFailure(err)
		_ = s.closeDatabase() // err is the more useful error
		return s.disk.err()
	}
	for _, sh := range shards {
		if sh.stale { // not in the catalog, so the commit destroyed it
			s.removeShard(sh)
		}
	}
	return nil
}

package embedded

import (
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
)

const checkpointDir = "checkpoint.tmp"

// ErrCheckpointInProgress means that another call of Checkpoint has not returned yet.
var ErrCheckpointInProgress = errors.New("a backup of the data directory is already in progress")

// Checkpoint calls use with a temporary directory that contains a consistent snapshot of the store, including
// every commit acknowledged before the call. Commits continue meanwhile. The directory shares files with the
// store and is removed afterwards, so use must copy it. The copy is a valid data directory.
func (s *Store) Checkpoint(use func(dir string) error) (err error) {
	done := make(chan struct{})
	if !s.activeCheckpoint.CompareAndSwap(nil, &done) {
		return ErrCheckpointInProgress
	}
	defer close(done)
	defer s.activeCheckpoint.Store(nil)
	// The checkpoint is created on the store's own disk, because any failed Pebble write stops the store.
	dir := s.fs.PathJoin(s.dataDirectory, checkpointDir)
	defer func() { err = errors.Join(err, s.fs.RemoveAll(dir)) }()
	if err := s.createCheckpoint(dir); err != nil {
		return fmt.Errorf("create a checkpoint in %s: %w", dir, err)
	}
	return use(dir)
}

func (s *Store) createCheckpoint(dir string) error {
	if err := s.beginOperation(); err != nil {
		return err
	}
	defer s.endOperation()
	// A killed process may have left a checkpoint behind.
	if err := errors.Join(s.disk.err(), s.fs.RemoveAll(dir), makeDir(s.fs, dir)); err != nil {
		return err
	}
	database := s.fs.PathJoin(dir, databaseDir)
	if err := errors.Join(s.db.Checkpoint(database, pebble.WithFlushedWAL()), s.disk.err()); err != nil {
		return err
	}
	if err := createSyncRecords(s.fs, database); err != nil {
		return err
	}
	return writeFormatFile(s.fs, dir)
}

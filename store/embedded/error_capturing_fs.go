package embedded

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// errorCapturingFS wraps the file system to hide write errors from Pebble.
//
// Pebble panics with its locks held if it cannot write its log or manifest, and retries a failed flush
// indefinitely. This wrapper therefore records the first error and reports success. From then on, it leaves
// the data directory as a crash would: it discards writes, creates new files in overflowFS, which is in
// memory, and removes nothing. In-flight commits run to completion, and reads continue. After writing to
// Pebble, a caller must check err before it treats the write as successful.
type errorCapturingFS struct {
	vfs.FS
	overflowFS    vfs.FS
	failure       atomic.Pointer[error]
	activeCommits atomic.Int64 // the number of commits that are writing to Pebble
	closing       chan struct{}
	failed        chan struct{} // closed when failure is set

	// databasePath is Pebble's directory. syncRecords is nil until the database is opened for writing.
	databasePath string
	syncRecords  *syncRecordFile
}

func newErrorCapturingFS(fileSystem vfs.FS, dir string) *errorCapturingFS {
	return &errorCapturingFS{FS: fileSystem, overflowFS: vfs.NewMem(), closing: make(chan struct{}), failed: make(chan struct{}), databasePath: dir}
}

// recordFailure stores cause with its remedy, unless cause is nil or a failure is already recorded.
func (d *errorCapturingFS) recordFailure(cause error) {
	if cause == nil {
		return
	}
	err := fmt.Errorf("the disk failed; writes resume automatically when it is writable: %w", cause)
	if errors.Is(cause, syscall.ENOSPC) || errors.Is(cause, syscall.EDQUOT) {
		err = fmt.Errorf("the disk is full; free disk space, and writes resume automatically: %w", cause)
	} else if errors.Is(cause, syscall.EMFILE) || errors.Is(cause, syscall.ENFILE) {
		err = fmt.Errorf("no file descriptor is available; writes resume automatically when one is (raise ulimit -n): %w", cause)
	} else if pebble.IsCorruptionError(cause) {
		err = wrapCorruption(cause)
	}
	if d.failure.CompareAndSwap(nil, &err) {
		close(d.failed)
	}
}

var errCorrupt = errors.New("the database is missing, corrupt or unreadable; repair the disk or restore the data directory from a backup")

func wrapCorruption(cause error) error {
	if info := pebble.ExtractDataCorruptionInfo(cause); info != nil {
		cause = fmt.Errorf("%s: %w", info.Path, info.Details)
	}
	return fmt.Errorf("%w: %w", errCorrupt, cause)
}

func (d *errorCapturingFS) err() error {
	if failure := d.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (d *errorCapturingFS) close() { close(d.closing) }

// runUnlessFailed calls operation unless a failure is recorded. It records the operation's error and always
// returns nil.
func (d *errorCapturingFS) runUnlessFailed(operation func() error) error {
	if d.failure.Load() == nil {
		d.recordFailure(operation())
	}
	return nil
}

func (d *errorCapturingFS) Unwrap() vfs.FS { return d.FS }

func (d *errorCapturingFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return d.createFile(name, category, func() (vfs.File, error) { return d.FS.Create(name, category) })
}

func (d *errorCapturingFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	d.removeSyncRecord(old)
	return d.createFile(name, category, func() (vfs.File, error) { return d.FS.ReuseForWrite(old, name, category) })
}

func (d *errorCapturingFS) createFile(name string, category vfs.DiskWriteCategory, createOnDisk func() (vfs.File, error)) (vfs.File, error) {
	if d.err() == nil {
		file, err := createOnDisk()
		if err == nil && strings.HasSuffix(name, ".sst") {
			// Pebble reads an SSTable after writing it, so it must see write errors. It reports them as
			// background errors and retries.
			return file, nil
		} else if err == nil {
			return d.wrapFile(file, name), nil
		}
		d.recordFailure(err)
	}
	// Compactions would copy the database into memory, so allow one only while a commit may be stalled on it.
	if category == "pebble-compaction" && d.activeCommits.Load() == 0 {
		<-d.closing
		return nil, d.err()
	}
	return d.overflowFS.Create(d.PathBase(name), category)
}

func (d *errorCapturingFS) isInOverflow(name string) bool {
	if d.err() == nil {
		return false
	}
	_, err := d.overflowFS.Stat(d.PathBase(name))
	return err == nil
}

func (d *errorCapturingFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	if d.isInOverflow(name) {
		return d.overflowFS.Open(d.PathBase(name))
	}
	return d.FS.Open(name, options...)
}

func (d *errorCapturingFS) Stat(name string) (vfs.FileInfo, error) {
	if d.isInOverflow(name) {
		return d.overflowFS.Stat(d.PathBase(name))
	}
	return d.FS.Stat(name)
}

func (d *errorCapturingFS) OpenDir(name string) (vfs.File, error) {
	dir, err := d.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return &errorCapturingFile{File: dir, disk: d}, nil
}

func (d *errorCapturingFS) Rename(old, name string) error {
	return d.runUnlessFailed(func() error { return d.FS.Rename(old, name) })
}

// Remove keeps the files on disk after a failure, because the manifest on disk may still reference them.
func (d *errorCapturingFS) Remove(name string) error {
	if d.removeSyncRecord(name); d.err() == nil {
		return d.FS.Remove(name)
	}
	if d.isInOverflow(name) {
		return d.overflowFS.Remove(d.PathBase(name))
	}
	return nil
}

// isTrackedJournal reports whether path has a sync record. The journals of a checkpoint do not.
func (d *errorCapturingFS) isTrackedJournal(path string) bool {
	return isJournal(d.PathBase(path)) && d.PathDir(path) == d.databasePath
}

func (d *errorCapturingFS) removeSyncRecord(path string) {
	if d.isTrackedJournal(path) && d.err() == nil {
		d.recordFailure(d.syncRecords.removeRecord(d.PathBase(path)))
	}
}

func (d *errorCapturingFS) wrapFile(file vfs.File, path string) vfs.File {
	f := &errorCapturingFile{File: file, disk: d}
	if d.isTrackedJournal(path) {
		f.written = &syncRecord{name: d.PathBase(path)}
	}
	// Pebble syncs a new manifest, and creates the marker file that references it, before it syncs the
	// directory. A power loss could then preserve the sync record or the marker without the manifest.
	if strings.HasPrefix(d.PathBase(path), "MANIFEST-") {
		d.recordFailure(syncDir(d.FS, d.PathDir(path)))
	}
	return f
}

// errorCapturingFile is a log, manifest or directory whose write errors are recorded instead of returned.
type errorCapturingFile struct {
	vfs.File
	disk *errorCapturingFS
	// written covers the bytes written so far. It is nil if the file is not a tracked journal.
	written *syncRecord
}

func (f *errorCapturingFile) Write(p []byte) (int, error) {
	if f.written != nil {
		f.written.addBytes(p) // before the write, because a vfs.File may modify p
	}
	return len(p), f.disk.runUnlessFailed(func() error {
		_, err := f.File.Write(p)
		return err
	})
}

func (f *errorCapturingFile) Sync() error     { return f.syncAndRecord(f.File.Sync) }
func (f *errorCapturingFile) SyncData() error { return f.syncAndRecord(f.File.SyncData) }

func (f *errorCapturingFile) syncAndRecord(syncFile func() error) error {
	return f.disk.runUnlessFailed(func() error {
		if err := syncFile(); err != nil || f.written == nil {
			return err
		}
		return f.disk.syncRecords.updateRecord(*f.written)
	})
}

func (f *errorCapturingFile) SyncTo(length int64) (fullSync bool, err error) {
	err = f.disk.runUnlessFailed(func() (err error) {
		fullSync, err = f.File.SyncTo(length)
		return err
	})
	return fullSync, err
}

func (f *errorCapturingFile) Close() error {
	f.disk.recordFailure(f.File.Close())
	return nil
}

package embedded

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const syncRecordsFile = "laurel.synced"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// isJournal reports whether name is a write-ahead log or a manifest. Pebble treats corruption near the end of
// either, or a missing log, as the result of a crash, and opens without the lost data.
func isJournal(name string) bool {
	return strings.HasSuffix(name, ".log") || strings.HasPrefix(name, "MANIFEST-")
}

// syncRecord is the size and checksum of a prefix of a journal.
type syncRecord struct {
	name     string
	size     uint64
	checksum uint32
}

func (r *syncRecord) addBytes(p []byte) {
	r.size, r.checksum = r.size+uint64(len(p)), crc32.Update(r.checksum, castagnoli, p)
}

// computeSyncRecord returns the record for the first maxBytes of a journal's current content.
func computeSyncRecord(fileSystem vfs.FS, dir, name string, maxBytes uint64) (syncRecord, error) {
	file, err := fileSystem.Open(fileSystem.PathJoin(dir, name))
	if err != nil {
		return syncRecord{}, err
	}
	defer file.Close()
	checksum := crc32.New(castagnoli)
	size, err := io.Copy(checksum, io.LimitReader(file, int64(maxBytes)))
	return syncRecord{name, uint64(size), checksum.Sum32()}, err
}

// syncRecordFile records how much of each journal has been synced, which distinguishes corruption from a
// crash.
//
// A record is written after the journal's sync and is not synced itself: a power loss can only leave an older
// record, which is still valid. Only the removal of a record must be synced, before its journal is deleted.
type syncRecordFile struct {
	file vfs.File

	mu      sync.Mutex
	records []syncRecord
	buffer  []byte
}

// verifySyncRecords returns the records in dir, or an error if a journal does not match its record.
func verifySyncRecords(fileSystem vfs.FS, dir string) ([]syncRecord, error) {
	path := fileSystem.PathJoin(dir, syncRecordsFile)
	content, err := readFilePrefix(fileSystem, path, 1<<20)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	records := decodeSyncRecords(content)
	for _, expected := range records {
		switch found, err := computeSyncRecord(fileSystem, dir, expected.name, expected.size); {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case found != expected:
			return nil, fmt.Errorf("%s is missing synced data (to open without that data, copy the data directory and delete %s)", expected.name, path)
		}
	}
	return records, nil
}

// createSyncRecords records the full content of every journal in dir. The database must not be open.
func createSyncRecords(fileSystem vfs.FS, dir string) error {
	names, err := fileSystem.List(dir)
	if err != nil {
		return err
	}
	var records []syncRecord
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !isJournal(name) }) {
		found, err := computeSyncRecord(fileSystem, dir, name, 1<<62)
		if err != nil {
			return err
		}
		records = append(records, found)
	}
	r, err := openSyncRecordFile(fileSystem, dir, records)
	if err != nil {
		return err
	}
	return errors.Join(r.writeRecords(), r.file.Close())
}

func openSyncRecordFile(fileSystem vfs.FS, dir string, records []syncRecord) (*syncRecordFile, error) {
	file, err := fileSystem.OpenReadWrite(fileSystem.PathJoin(dir, syncRecordsFile), vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	return &syncRecordFile{file: file, records: records}, nil
}

// updateRecord replaces the record of a journal, or deletes it if record.size is 0.
func (r *syncRecordFile) updateRecord(record syncRecord) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.records = slices.DeleteFunc(r.records, func(old syncRecord) bool { return old.name == record.name })
	if record.size > 0 {
		r.records = append(r.records, record)
	}
	return r.writeRecords()
}

// removeRecord durably deletes the record of the named journal. It must succeed before the journal is removed
// or reused.
func (r *syncRecordFile) removeRecord(name string) error {
	if err := r.updateRecord(syncRecord{name: name}); err != nil {
		return err
	}
	return r.file.SyncData()
}

// writeRecords overwrites the start of the file in place, so it needs no additional disk space.
func (r *syncRecordFile) writeRecords() error {
	content := r.buffer[:0]
	for _, record := range r.records {
		content = append(append(content, record.name...), 0)
		content = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(content, record.size), record.checksum)
	}
	content = append(content, 0)
	r.buffer = binary.BigEndian.AppendUint32(content, crc32.Checksum(content, castagnoli))
	_, err := r.file.WriteAt(r.buffer, 0)
	return err
}

// decodeSyncRecords returns nil if content is invalid, as after a torn write during a power loss.
func decodeSyncRecords(content []byte) (records []syncRecord) {
	for rest := content; ; {
		name, afterName, _ := bytes.Cut(rest, []byte{0})
		switch {
		case len(name) > 0 && len(afterName) >= 12:
			records = append(records, syncRecord{string(name), binary.BigEndian.Uint64(afterName), binary.BigEndian.Uint32(afterName[8:])})
			rest = afterName[12:]
		case len(name) == 0 && len(afterName) >= 4 && binary.BigEndian.Uint32(afterName) == crc32.Checksum(content[:len(content)-len(afterName)], castagnoli):
			return records
		default:
			return nil
		}
	}
}

package schema

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
)

// ImportRuns is the row of ImportsTable, in shard 0, whose key is an import's fingerprint. Runs count from 1.
// Its numbers are unsigned varints.
type ImportRuns struct {
	LastStarted, LastFinished uint64
	// QueuesPerShard and ShardCount are those of run LastStarted, whose progress rows depend on them.
	QueuesPerShard, ShardCount uint64
}

func (r *ImportRuns) listFields() []*uint64 {
	return []*uint64{&r.LastStarted, &r.LastFinished, &r.QueuesPerShard, &r.ShardCount}
}

// Encode returns the row.
func (r ImportRuns) Encode() (row []byte) {
	for _, field := range r.listFields() {
		row = binary.AppendUvarint(row, *field)
	}
	return row
}

// DecodeImportRuns undoes Encode. An empty row has no runs.
func DecodeImportRuns(row []byte) (runs ImportRuns) {
	for _, field := range runs.listFields() {
		value, size := binary.Uvarint(row)
		*field, row = value, row[size:]
	}
	return runs
}

// ImportSubjectKey returns the key of ImportsTable, in shard 0, that exists once an Import.Subject has been imported.
func ImportSubjectKey(subject string) string {
	return fmt.Sprintf("\x00%x", sha256.Sum256([]byte(subject)))
}

// ImportProgressKey returns the key of ImportsTable, in the queue's shard, with the number of the last row
// that a queue has processed in a run.
func ImportProgressKey(fingerprint string, run uint64, queueIndex int) string {
	return fmt.Sprintf("%s\x00%d/%d", fingerprint, run, queueIndex)
}

// MaxImportProgressLen is the most bytes that AppendImportProgress appends.
const MaxImportProgressLen = binary.MaxVarintLen64

// AppendImportProgress appends the row of an ImportProgressKey to dst.
func AppendImportProgress(dst []byte, rowNumber uint64) []byte {
	return binary.AppendUvarint(dst, rowNumber)
}

// DecodeImportProgress undoes AppendImportProgress. It returns 0 for an empty row.
func DecodeImportProgress(row []byte) uint64 {
	rowNumber, _ := binary.Uvarint(row)
	return rowNumber
}

package mirror

import (
	"encoding/binary"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/laurel/laurel/internal/index"
	"github.com/laurel/laurel/store"
)

// tableOverheadBytes approximates the memory of a table and its share of a follower, excluding rows.
const tableOverheadBytes = 2 << 10

// mirroredTable is the in-memory copy of a table, either loading or ready.
type mirroredTable struct {
	shard       *shardFollower
	description store.Table
	// backoffLevel is the candidate's backoff level at the time of registration.
	backoffLevel int
	registeredAt monotonicTime

	heat  atomic.Int64
	ready atomic.Bool
	// accountedBytes is the table's share of Store.usedBytes. Modifying it requires shardFollower.mu.
	accountedBytes atomic.Int64

	// shardFollower.mu guards these fields. During a load, rows is nil, backlog and positions collect the
	// log's changes and positions, and reservedBytes is the memory reserved for the loader.
	rows          *index.Table
	backlog       changeBacklog
	reservedBytes int64
	positions     *store.PositionSet
	invalid       bool

	// Store.mu guards these fields.
	lastHeat    int64
	idlePeriods int
}

// acceptChanges applies changes, or adds them to the backlog during a load. It returns false if they
// invalidated the table.
func (t *mirroredTable) acceptChanges(changes []store.Change) (ok bool) {
	switch {
	case t.invalid:
		return true
	case t.rows == nil:
		t.backlog = t.backlog.appendChanges(changes)
	default:
		if t.rows = t.replayChanges(t.rows, changes); t.rows == nil {
			t.invalid = true
		}
	}
	t.updateAccountedBytes()
	return !t.invalid
}

// endLoad stops the collection of log positions. It requires shardFollower.mu.
func (t *mirroredTable) endLoad() {
	t.shard.loading = slices.DeleteFunc(t.shard.loading, func(other *mirroredTable) bool { return other == t })
	t.positions = nil
}

// hasVisited reports whether the follower has passed through p since the load started.
func (t *mirroredTable) hasVisited(p store.Position) bool {
	t.shard.mu.RLock()
	defer t.shard.mu.RUnlock()
	return t.positions != nil && t.positions.Has(p)
}

// updateAccountedBytes recomputes the table's size and adjusts Store.usedBytes. It requires shardFollower.mu.
func (t *mirroredTable) updateAccountedBytes() {
	var size int64
	if !t.invalid {
		size = tableOverheadBytes + t.reservedBytes + int64(cap(t.backlog))
		if t.rows != nil {
			size += int64(t.rows.MemoryBytes())
		}
	}
	if change := size - t.accountedBytes.Swap(size); change != 0 {
		t.shard.mirror.usedBytes.Add(change)
	}
}

// isValidRow reports whether a row matches t.description. The log does not record changes of description.
func (t *mirroredTable) isValidRow(key, value []byte) bool {
	return len(value) >= t.description.OrderLen && len(value) <= store.MaxValue && len(key) <= store.MaxKey
}

// replayChanges applies changes to rows and returns the result, or nil if a row is invalid or the index is
// full.
func (t *mirroredTable) replayChanges(rows *index.Table, changes []store.Change) *index.Table {
	for i := len(changes) - 1; i >= 0; i-- {
		if c := &changes[i]; len(c.Key) == 0 {
			rows, changes = index.New(t.description), changes[i+1:]
			break
		} else if len(c.Value) > 0 && !t.isValidRow(c.Key, c.Value) {
			return nil
		}
	}
	if !rows.CanFit(len(changes), sumChangeBytes(changes)) {
		return nil
	}
	// chunkSize is small enough for prefetched rows to remain in the CPU cache until they are used.
	const chunkSize = 64
	for len(changes) > 0 {
		chunk := changes[:min(chunkSize, len(changes))]
		changes = changes[len(chunk):]
		row := func(i int) (string, []byte) {
			return unsafe.String(unsafe.SliceData(chunk[i].Key), len(chunk[i].Key)), chunk[i].Value
		}
		if len(chunk) >= minPrefetchCount {
			rows.Prefetch(len(chunk), row)
		}
		for i := range chunk {
			rows.Set(row(i))
		}
	}
	return rows
}

func sumChangeBytes(changes []store.Change) (size int) {
	for i := range changes {
		size += len(changes[i].Key) + len(changes[i].Value)
	}
	return size
}

// changeBacklog is a sequence of alternating length-prefixed keys and values. It copies them, so it does not
// keep the log's buffers alive.
type changeBacklog []byte

func (b changeBacklog) appendChanges(changes []store.Change) changeBacklog {
	for _, c := range changes {
		b = append(binary.AppendUvarint(b, uint64(len(c.Key))), c.Key...)
		b = append(binary.AppendUvarint(b, uint64(len(c.Value))), c.Value...)
	}
	return b
}

func (b *changeBacklog) readField() []byte {
	length, start := binary.Uvarint(*b)
	end := start + int(length)
	text := (*b)[start:end]
	*b = (*b)[end:]
	return text
}

// replayBacklog is replayChanges for the changes in b.
func (t *mirroredTable) replayBacklog(rows *index.Table, b changeBacklog) *index.Table {
	changes := make([]store.Change, 0, 256)
	for len(b) > 0 && rows != nil {
		for len(b) > 0 && len(changes) < cap(changes) {
			changes = append(changes, store.Change{Key: b.readField(), Value: b.readField()})
		}
		rows, changes = t.replayChanges(rows, changes), changes[:0]
	}
	return rows
}

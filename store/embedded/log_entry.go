package embedded

import (
	"encoding/binary"

	"github.com/laurel/laurel/store"
)

// logEntry is one commit in the change log. It is immutable, so followers share its bytes.
type logEntry struct {
	version     uint64
	changeCount int
	// changes contains the length-prefixed table name, key and value of each change. An empty table name
	// means the same table as the previous change.
	changes []byte
}

func (e logEntry) memoryBytes() int {
	const overhead = 96 // the entry's elements in the log's slices
	return cap(e.changes) + overhead
}

func (p *commitPlan) encodeLogEntry() logEntry {
	const typicalPrefixBytes, typicalNameBytes = 3, 32
	e := logEntry{version: p.shard.version, changeCount: len(p.droppedTables) + len(p.writes)}
	e.changes = make([]byte, 0, p.byteCount+e.changeCount*typicalPrefixBytes+(len(p.droppedTables)+len(p.tableChanges))*typicalNameBytes)
	var previousTable string
	appendChange := func(table, key string, value []byte) {
		if table == previousTable {
			table = ""
		} else {
			previousTable = table
		}
		e.changes = appendField(appendField(appendField(e.changes, table), key), value)
	}
	for _, name := range p.droppedTables {
		appendChange(name, "", nil)
	}
	for _, w := range p.writes {
		appendChange(w.Table.Name, w.Key, w.New)
	}
	return e
}

func appendField[T string | []byte](b []byte, field T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(field))), field...)
}

func cutField(b []byte) (field, rest []byte) {
	length, start := binary.Uvarint(b)
	end := start + int(length)
	return b[start:end:end], b[end:]
}

func decodeChanges(entries []logEntry) []store.Change {
	count := 0
	for _, e := range entries {
		count += e.changeCount
	}
	changes := make([]store.Change, 0, count)
	var change store.Change
	for _, e := range entries {
		for rest := e.changes; len(rest) > 0; {
			var table []byte
			if table, rest = cutField(rest); len(table) > 0 && string(table) != change.Table {
				change.Table = string(table)
			}
			change.Key, rest = cutField(rest)
			change.Value, rest = cutField(rest)
			changes = append(changes, change)
		}
	}
	return changes
}

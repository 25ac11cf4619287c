package backup

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/laurel/laurel/store"
)

// A segment consists of a format byte, a sequence of changes, and a CRC-32C of both. A change is three
// length-prefixed strings: table, key and value. The table is empty if it equals that of the previous change.
const (
	segmentFormat = 1
	// targetSegmentBytes leaves space for the largest change within the segment limit of 1 MiB.
	targetSegmentBytes = 512 << 10
)

var (
	crcTable          = crc32.MakeTable(crc32.Castagnoli)
	errCorruptSegment = errors.New("a backup segment is corrupt, or was written by a newer release")
)

// segmentEncoder encodes changes into segments of about targetSegmentBytes.
type segmentEncoder struct {
	finished  [][]byte
	current   []byte
	lastTable string
	// singleSegment disables the split at targetSegmentBytes.
	singleSegment bool
}

func (e *segmentEncoder) addChange(change store.Change) {
	if e.current == nil {
		e.current, e.lastTable = []byte{segmentFormat}, ""
	}
	table := change.Table
	if table == e.lastTable {
		table = ""
	}
	e.current, e.lastTable = appendString(appendString(appendString(e.current, table), change.Key), change.Value), change.Table
	if len(e.current) >= targetSegmentBytes && !e.singleSegment {
		e.finishSegment()
	}
}

func appendString[T string | []byte](dst []byte, s T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

func (e *segmentEncoder) finishSegment() {
	if e.current != nil {
		e.finished, e.current = append(e.finished, appendChecksum(e.current)), nil
	}
}

func appendChecksum(body []byte) []byte {
	return binary.BigEndian.AppendUint32(body, crc32.Checksum(body, crcTable))
}

// takeSegments removes and returns the encoded segments, with their total size.
func (e *segmentEncoder) takeSegments() (segments [][]byte, byteCount int64) {
	e.finishSegment()
	segments, e.finished = e.finished, nil
	for _, segment := range segments {
		byteCount += int64(len(segment))
	}
	return segments, byteCount
}

// decodeSegment returns the changes in segment. Their keys and values alias segment.
func decodeSegment(segment []byte) (changes []store.Change, err error) {
	end := len(segment) - crc32.Size
	if end < 1 || segment[0] != segmentFormat || binary.BigEndian.Uint32(segment[end:]) != crc32.Checksum(segment[:end], crcTable) {
		return nil, errCorruptSegment
	}
	table := ""
	for rest := segment[1:end]; len(rest) > 0; {
		var parts [3][]byte
		for i := range parts {
			length, n := binary.Uvarint(rest)
			if n <= 0 || length > uint64(len(rest)-n) {
				return nil, errCorruptSegment
			}
			parts[i], rest = rest[n:][:length], rest[n:][length:]
		}
		if len(parts[0]) > 0 {
			table = string(parts[0])
		}
		changes = append(changes, store.Change{Table: table, Key: parts[1], Value: parts[2]})
	}
	return changes, nil
}

// changeMerger retains only the last change to each row.
type changeMerger struct {
	changes    []store.Change
	indexByRow map[[2]string]int
	byteCount  int
}

func (m *changeMerger) addChange(change store.Change) {
	if len(change.Key) == 0 || m.indexByRow == nil {
		// A change that follows a table drop must not be moved before the drop.
		m.indexByRow = map[[2]string]int{}
	}
	row := [2]string{change.Table, string(change.Key)}
	if i, ok := m.indexByRow[row]; ok {
		m.changes[i] = change
	} else {
		m.indexByRow[row], m.changes = len(m.changes), append(m.changes, change)
	}
	// A change references the buffer of its whole commit, so superseded changes count too.
	m.byteCount += len(change.Key) + len(change.Value)
}

func (m *changeMerger) flushTo(e *segmentEncoder) {
	for _, change := range m.changes {
		e.addChange(change)
	}
	*m = changeMerger{}
}

// encodeReversed encodes changes, which are ordered newest first, as one segment.
func encodeReversed(changes []store.Change) []byte {
	e := segmentEncoder{current: []byte{segmentFormat}, singleSegment: true}
	for _, change := range slices.Backward(changes) {
		e.addChange(change)
	}
	return appendChecksum(e.current)
}

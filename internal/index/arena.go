package index

import (
	"encoding/binary"
	"math/bits"
)

// recordRef is the address of a record: a chunk index followed by an offset in units of alignment.
type recordRef uint32

const (
	alignment  = 4
	offsetBits = 16
	chunkSize  = alignment << offsetBits
	maxChunks  = 1 << (32 - offsetBits)

	headerLen  = 8
	keyLenBits = 12
)

// record is an encoded row: its leaf id, the key and value lengths, the key, and the value. The slice extends
// past the end of the record.
type record []byte

func (r record) leafID() uint32      { return binary.LittleEndian.Uint32(r) }
func (r record) setLeafID(id uint32) { binary.LittleEndian.PutUint32(r, id) }

func (r record) lengths() (key, value int) {
	packed := binary.LittleEndian.Uint32(r[4:])
	return int(packed & (1<<keyLenBits - 1)), int(packed >> keyLenBits)
}

func (r record) setLengths(key, value int) {
	binary.LittleEndian.PutUint32(r[4:], uint32(value<<keyLenBits|key))
}

func (r record) key() []byte {
	key, _ := r.lengths()
	return r[headerLen : headerLen+key]
}

func (r record) value() []byte {
	key, value := r.lengths()
	return r[headerLen+key : headerLen+key+value]
}

// canHoldValue reports whether a value of valueLen bytes can overwrite the current value in place.
func (r record) canHoldValue(valueLen int) bool {
	key, value := r.lengths()
	return value == valueLen || recordSize(key, value) == recordSize(key, valueLen)
}

func (r record) setValue(value []byte) {
	key, _ := r.lengths()
	r.setLengths(key, len(value))
	copy(r[headerLen+key:], value)
}

// recordSize rounds up to one of 16 size classes per power of two, so that freed records can be reused.
func recordSize(keyLen, valueLen int) int {
	size := headerLen + keyLen + valueLen
	granularity := max(alignment, 1<<bits.Len(uint(size))>>5)
	return (size + granularity - 1) &^ (granularity - 1)
}

// recordArena allocates records in chunks. Only the last chunk grows.
type recordArena struct {
	chunks [][]byte
	// freeLists maps each record size to the head of a list of free records, linked through their leaf id
	// fields. The last record of a list links to itself.
	freeLists                               map[int]recordRef
	allocatedBytes, liveBytes, garbageBytes int
}

func (a *recordArena) recordAt(r recordRef) record {
	return a.chunks[r>>offsetBits][int(r&(1<<offsetBits-1))*alignment:]
}

func (a *recordArena) addRecord(key, value []byte) recordRef {
	size := recordSize(len(key), len(value))
	r, reused := a.popFreeRecord(size)
	if !reused {
		r = a.allocateRecord(size)
	}
	a.liveBytes += size
	rec := a.recordAt(r)
	rec.setLengths(len(key), len(value))
	copy(rec[headerLen:], key)
	copy(rec[headerLen+len(key):], value)
	return r
}

func (a *recordArena) popFreeRecord(size int) (recordRef, bool) {
	if a.garbageBytes == 0 {
		return 0, false
	}
	r, found := a.freeLists[size]
	if !found {
		return 0, false
	}
	if next := recordRef(a.recordAt(r).leafID()); next == r {
		delete(a.freeLists, size)
	} else {
		a.freeLists[size] = next
	}
	a.garbageBytes -= size
	return r, true
}

func (a *recordArena) allocateRecord(size int) recordRef {
	last := len(a.chunks) - 1
	if last < 0 || len(a.chunks[last])+size > chunkSize {
		if last++; last == maxChunks {
			panic("index: the table is full")
		}
		a.chunks = append(a.chunks, nil)
	}
	chunk := a.chunks[last]
	start := len(chunk)
	if start+size > cap(chunk) {
		const minSpareBytes = 96
		chunk = append(make([]byte, 0, min(start+size+max(minSpareBytes, a.allocatedBytes/4), chunkSize)), chunk...)
		a.allocatedBytes += cap(chunk) - cap(a.chunks[last])
	}
	a.chunks[last] = chunk[:start+size]
	return recordRef(last)<<offsetBits | recordRef(start/alignment)
}

func (a *recordArena) freeRecord(r recordRef) {
	rec := a.recordAt(r)
	size := recordSize(rec.lengths())
	next, found := a.freeLists[size]
	if !found {
		next = r
	}
	if a.freeLists == nil {
		a.freeLists = map[int]recordRef{}
	}
	rec.setLeafID(uint32(next))
	a.freeLists[size] = r
	a.liveBytes -= size
	a.garbageBytes += size
}

func (a *recordArena) needsCompaction() bool {
	const minGarbageBytes = 1 << 10
	return a.garbageBytes > max(a.liveBytes, minGarbageBytes)
}

// canFit doubles size to allow for size class rounding and for the unused end of each chunk.
func (a *recordArena) canFit(rowCount, size int) bool {
	return (size+rowCount*(headerLen+alignment))/(chunkSize/2) < maxChunks-len(a.chunks)
}

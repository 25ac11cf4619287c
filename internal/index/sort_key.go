package index

import (
	"bytes"
	"encoding/binary"
)

// sortKey is the concatenation of order and key. The position of the split does not affect comparisons.
type sortKey struct{ order, key []byte }

func (t *Table) sortKeyOf(r recordRef) sortKey {
	rec := t.records.recordAt(r)
	key, _ := rec.lengths()
	return sortKey{rec[headerLen+key:][:t.orderLen], rec[headerLen:][:key]}
}

func (k sortKey) len() int { return len(k.order) + len(k.key) }

func (k sortKey) compare(other sortKey) int {
	if len(k.order) > len(other.order) {
		return -other.compare(k)
	}
	if c := bytes.Compare(k.order, other.order[:len(k.order)]); c != 0 {
		return c
	}
	rest := other.order[len(k.order):]
	overlap := min(len(k.key), len(rest))
	if c := bytes.Compare(k.key[:overlap], rest); c != 0 {
		return c
	}
	return bytes.Compare(k.key[overlap:], other.key)
}

const wordLen = 8

// wordAt returns the eight bytes at offset, padded with zeros. If two sort keys are equal before offset and
// their words differ, the words compare in the same order as the sort keys.
func (k sortKey) wordAt(offset int) uint64 {
	if offset+wordLen <= len(k.order) {
		return binary.BigEndian.Uint64(k.order[offset:])
	}
	var word [wordLen]byte
	if offset < len(k.order) {
		copy(word[copy(word[:], k.order[offset:]):], k.key)
	} else if offset < k.len() {
		copy(word[:], k.key[offset-len(k.order):])
	}
	return binary.BigEndian.Uint64(word[:])
}

// abbreviatedKey is the first two words of a sort key, which decide most comparisons.
type abbreviatedKey struct{ high, low uint64 }

func (k sortKey) abbreviate() abbreviatedKey {
	return abbreviatedKey{k.wordAt(0), k.wordAt(wordLen)}
}

func (a abbreviatedKey) less(other abbreviatedKey) bool {
	return a.high < other.high || a.high == other.high && a.low < other.low
}

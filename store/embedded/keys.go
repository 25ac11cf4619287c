package embedded

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// Every Pebble key starts with ids, encoded as uvarints. Ids start at 1, and catalogID marks a catalog
// record:
//
//	Key                        Value
//	0                          empty; the sentinel record, which proves that the database is intact
//	0, shard name              shard id, version
//	shard id, 0, table name    table id, row count, 1 if ordered
//	shard id, table id, key    row value
//	0xff, 11 times             empty; the last key, written by Scrub
const catalogID = 0

// Every other key sorts between sentinelKey and lastKey.
var (
	sentinelKey = []byte{catalogID}
	lastKey     = bytes.Repeat([]byte{0xff}, binary.MaxVarintLen64+1)
)

func appendUvarints(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, n)
	}
	return b
}

func appendKey(b []byte, name string, ids ...uint64) []byte {
	return append(appendUvarints(b, ids...), name...)
}

func parseUvarints(b []byte, numbers ...*uint64) error {
	for _, number := range numbers {
		var n int
		if *number, n = binary.Uvarint(b); n <= 0 {
			return errors.New("a catalog record is corrupt")
		}
		b = b[n:]
	}
	return nil
}

// prefixBounds returns the range [start, end) of the keys that start with ids. The last byte of a uvarint is
// below 0x80, so incrementing it never carries.
func prefixBounds(ids ...uint64) (start, end []byte) {
	start = appendUvarints(nil, ids...)
	end = slices.Clone(start)
	end[len(end)-1]++
	return start, end
}

// prefixIterator iterates over the keys with a given id prefix, as of the iterator's creation.
type prefixIterator struct {
	iterator *pebble.Iterator
	prefix   []byte
}

func newPrefixIterator(reader pebble.Reader, ids ...uint64) (prefixIterator, error) {
	start, end := prefixBounds(ids...)
	iterator, err := reader.NewIter(&pebble.IterOptions{LowerBound: start, UpperBound: end})
	return prefixIterator{iterator, start}, err
}

var errStopIteration = errors.New("stop iteration")

// forEachRow calls visit for each row from startKey on, until visit returns an error, and then closes the
// iterator. Keys are passed without the id prefix. errStopIteration ends the iteration without an error.
func (it prefixIterator) forEachRow(startKey string, visit func(key, value []byte) error) error {
	var err error
	for valid := it.iterator.SeekGE(append(slices.Clip(it.prefix), startKey...)); valid; valid = it.iterator.Next() {
		var value []byte
		if value, err = it.iterator.ValueAndErr(); err != nil {
			break
		}
		if err = visit(it.iterator.Key()[len(it.prefix):], value); err != nil {
			break
		}
	}
	if errors.Is(err, errStopIteration) {
		err = nil
	}
	return errors.Join(err, it.iterator.Close())
}

// rowFinder looks up rows in a table's index if it is loaded, and otherwise on disk. It opens its iterator
// lazily. It avoids Pebble's Get, which skips the Bloom filters of the last level, where most absent keys are
// excluded.
type rowFinder struct {
	reader   pebble.Reader
	iterator *pebble.Iterator
	key      []byte
}

// findValue returns the value of key, or nil if there is none. The value is valid until the next call. t may
// be nil.
func (f *rowFinder) findValue(sh *shardState, t *tableState, key string) (value []byte, err error) {
	if t == nil {
		return nil, nil
	}
	if rows := t.index.Load(); rows != nil {
		return rows.Get(key), nil
	}
	f.key = appendKey(f.key[:0], key, sh.id, t.id)
	if t.filter.Load().excludesKey(f.key[len(f.key)-len(key):]) {
		return nil, nil
	}
	if f.iterator == nil {
		if f.iterator, err = f.reader.NewIter(&pebble.IterOptions{UseL6Filters: true}); err != nil {
			return nil, wrapUnavailable(err)
		}
	}
	if f.iterator.SeekPrefixGE(f.key) {
		value, err = f.iterator.ValueAndErr()
	} else {
		err = f.iterator.Error()
	}
	if err != nil {
		return nil, wrapUnavailable(err)
	}
	return value, nil
}

// close ignores the iterator's error, which findValue has already returned.
func (f *rowFinder) close() {
	if f.iterator != nil {
		_ = f.iterator.Close()
	}
}

// Package key encodes a leaderboard entry as a value whose bytewise order puts the best entry first.
//
// A value consists of, in order: the ranked numbers, the tie-breaking timestamp, the numbers that are only
// inputs to a formula, the timestamp of the last set operation if the board tracks it, and the entry's data.
// Each number and timestamp takes eight bytes.
package key

import "encoding/binary"

// Width is the encoded size, in bytes, of a number or a timestamp.
const Width = 8

// MaxNumbers is the maximum count of numbers in an entry: sixteen columns and a formula's result.
const MaxNumbers = 17

// Direction is a sort direction. Its value is the XOR mask that converts an int64 to its sortable encoding.
type Direction uint64

// The two directions.
const (
	Ascending  Direction = 1 << 63
	Descending Direction = 1<<63 - 1
)

// Append appends the encoding of n, which sorts in direction d, to dst.
func (d Direction) Append(dst []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(n)^uint64(d))
}

// Decode decodes the number at the start of b. It is the inverse of Append.
func (d Direction) Decode(b []byte) int64 { return int64(binary.BigEndian.Uint64(b) ^ uint64(d)) }

// SortsBefore reports whether a sorts before b.
func (d Direction) SortsBefore(a, b int64) bool { return uint64(a)^uint64(d) < uint64(b)^uint64(d) }

// Layout describes how one board encodes its entries.
type Layout struct {
	// Directions holds the sort direction of each number.
	Directions []Direction
	// RankedCount is the count of leading numbers that determine the order.
	RankedCount int
	// TieDirection is the sort direction of the tie-breaking timestamp.
	TieDirection Direction
	// HasLastSet is true if values include Entry.LastSet.
	HasLastSet bool
}

// Entry is a decoded value. Timestamps are Unix microseconds.
type Entry struct {
	Numbers       [MaxNumbers]int64
	Time, LastSet int64
	Data          []byte
}

// TieLen returns the length of the ranked numbers, which tied entries share.
func (l *Layout) TieLen() int { return l.RankedCount * Width }

// OrderLen returns the length of the value prefix that determines the order.
func (l *Layout) OrderLen() int { return l.TieLen() + Width }

// FixedLen returns the length of a value without data.
func (l *Layout) FixedLen() int {
	if l.HasLastSet {
		return (len(l.Directions) + 2) * Width
	}
	return (len(l.Directions) + 1) * Width
}

// Append appends the encoding of e to dst.
func (l *Layout) Append(dst []byte, e *Entry) []byte {
	for i, direction := range l.Directions {
		dst = direction.Append(dst, e.Numbers[i])
		if i+1 == l.RankedCount {
			dst = l.TieDirection.Append(dst, e.Time)
		}
	}
	if l.HasLastSet {
		dst = Ascending.Append(dst, e.LastSet)
	}
	return append(dst, e.Data...)
}

// Decode decodes value into e. e.Data aliases value.
func (l *Layout) Decode(e *Entry, value []byte) {
	for i := range l.Directions {
		e.Numbers[i] = l.Number(value, i)
	}
	if l.HasLastSet {
		e.LastSet = Ascending.Decode(value[l.FixedLen()-Width:])
	}
	e.Time, e.Data = l.Time(value), l.Data(value)
}

// Number decodes the number at index i of value.
func (l *Layout) Number(value []byte, i int) int64 {
	if i >= l.RankedCount {
		value = value[Width:]
	}
	return l.Directions[i].Decode(value[i*Width:])
}

// Time decodes the tie-breaking timestamp of value.
func (l *Layout) Time(value []byte) int64 { return l.TieDirection.Decode(value[l.TieLen():]) }

// Data returns the data of a value.
func (l *Layout) Data(value []byte) []byte { return value[l.FixedLen():] }

// FirstSortKey returns the sort key immediately before every entry whose first number is score.
func (l *Layout) FirstSortKey(score int64) []byte { return l.Directions[0].Append(nil, score) }

// SortKeyAfter returns the sort key immediately after every entry whose first number is score, or nil if
// score is the worst possible number.
func (l *Layout) SortKeyAfter(score int64) []byte {
	next := (uint64(score) ^ uint64(l.Directions[0])) + 1
	if next == 0 {
		return nil
	}
	return binary.BigEndian.AppendUint64(nil, next)
}

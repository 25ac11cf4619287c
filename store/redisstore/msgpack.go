package redisstore

import (
	"fmt"
	"strconv"

	"github.com/tinylib/msgp/msgp"

	"github.com/laurel/laurel/store"
)

// messageReader decodes the MessagePack that scripts return. After an error its methods return zero values.
type messageReader struct {
	rest []byte
	err  error
}

func readWith[T any](r *messageReader, read func([]byte) (T, []byte, error)) (value T) {
	if r.err != nil {
		return value
	}
	parsed, rest, err := read(r.rest)
	if err != nil {
		r.err = fmt.Errorf("unexpected data from Redis: %w", err)
		return value
	}
	r.rest = rest
	return parsed
}

func (r *messageReader) readInt64() int64 { return readWith(r, msgp.ReadInt64Bytes) }
func (r *messageReader) readInt() int     { return int(r.readInt64()) }
func (r *messageReader) readBool() bool   { return readWith(r, msgp.ReadBoolBytes) }

// readArrayHeader returns the number of elements that follow. It caps that at the remaining input length,
// because each element takes at least one byte.
func (r *messageReader) readArrayHeader() int {
	return min(int(readWith(r, msgp.ReadArrayHeaderBytes)), len(r.rest))
}

// readBytes returns a slice of the input, or nil for Lua's false.
func (r *messageReader) readBytes() []byte {
	if msgp.NextType(r.rest) == msgp.BoolType {
		r.readBool()
		return nil
	}
	b := readWith(r, msgp.ReadStringZC)
	return b[:len(b):len(b)]
}

// readPosition reads a Seq and a Mark.
func (r *messageReader) readPosition() store.Position {
	p, err := parsePosition(string(r.readBytes()), string(r.readBytes()))
	if r.err == nil {
		r.err = err
	}
	return p
}

// readVersionError decodes the payload of statusWrongVersion.
func (r *messageReader) readVersionError() error {
	actual, err := strconv.ParseUint(string(r.readBytes()), 10, 64)
	if err != nil {
		return wrapUnavailable(err)
	}
	return &store.VersionError{Actual: actual}
}

// formatDecimal encodes a 64-bit integer for a script as a string, because Lua numbers are doubles.
func formatDecimal(n uint64) string { return strconv.FormatUint(n, 10) }

// arrayBuilder builds the elements of a MessagePack array.
type arrayBuilder struct {
	items  []byte
	length int
}

func (a *arrayBuilder) truncateToEmpty() arrayBuilder {
	return arrayBuilder{items: a.items[:0]}
}

func (a *arrayBuilder) addInt(n int) { a.addInt64(int64(n)) }
func (a *arrayBuilder) addInt64(n int64) {
	a.items, a.length = msgp.AppendInt64(a.items, n), a.length+1
}
func (a *arrayBuilder) addBool(b bool) {
	a.items, a.length = msgp.AppendBool(a.items, b), a.length+1
}
func (a *arrayBuilder) addString(s string) {
	a.items, a.length = msgp.AppendString(a.items, s), a.length+1
}
func (a *arrayBuilder) addBytes(b []byte) {
	a.items, a.length = msgp.AppendStringFromBytes(a.items, b), a.length+1
}

// addSortKey adds order followed by key, which is the format of a sorted set member.
func (a *arrayBuilder) addSortKey(order []byte, key string) {
	var buffer [96]byte
	a.addBytes(append(append(buffer[:0], order...), key...))
}

// addArray adds the elements of other as one nested array.
func (a *arrayBuilder) addArray(other *arrayBuilder) {
	a.addArrayHeader(other.length)
	a.items = append(a.items, other.items...)
	a.length += other.length
}

// addArrayHeader starts a nested array that consists of the next n elements.
func (a *arrayBuilder) addArrayHeader(n int) {
	a.items, a.length = msgp.AppendArrayHeader(a.items, uint32(n)), a.length+1-n
}

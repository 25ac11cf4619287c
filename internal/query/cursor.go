package query

import (
	"encoding/base64"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/laureltype"
)

// A page cursor is, in base64, a sort key between two entries, a byte for the side to read, and a checksum.
// The checksum includes the board's id, and so detects both a truncated cursor and that of another board.
const (
	sideAfter = iota
	sideBefore
	checksumLen = 4
)

// encodePageCursors returns the cursors for the entries before and after page. Those of an empty page are at
// sortKey, which is where it was read.
func encodePageCursors(b *board.Compiled, ranking *board.Ranking, page *rank.Page, sortKey []byte) (before, after string) {
	rows := page.Rows
	if page.MoreBefore {
		if len(rows) > 0 {
			sortKey = rank.SortKeyBefore(&ranking.Table, rows[0])
		}
		before = encodeCursor(b, sortKey, sideBefore)
	}
	if page.MoreAfter {
		if len(rows) > 0 {
			sortKey = rank.SortKeyAfter(&ranking.Table, rows[len(rows)-1])
		}
		after = encodeCursor(b, sortKey, sideAfter)
	}
	return before, after
}

func encodeCursor(b *board.Compiled, sortKey []byte, side byte) string {
	raw := append(append(make([]byte, 0, 96), sortKey...), side)
	raw = binary.BigEndian.AppendUint32(raw, computeChecksum(b, raw))
	return string(base64.RawURLEncoding.AppendEncode(make([]byte, 0, 128), raw))
}

func computeChecksum(b *board.Compiled, data []byte) uint32 {
	return uint32(xxhash.Sum64(data) ^ xxhash.Sum64String(b.ID))
}

func decodeCursor(b *board.Compiled, cursor string) (sortKey []byte, before bool, err error) {
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	sideIndex := len(raw) - checksumLen - 1
	memberLen := sideIndex - b.Layout.OrderLen()
	if err != nil || memberLen < 1 || memberLen > laureltype.MaxMember+1 ||
		binary.BigEndian.Uint32(raw[sideIndex+1:]) != computeChecksum(b, raw[:sideIndex+1]) {
		return nil, false, board.ErrInvalidCursor
	}
	return raw[:sideIndex], raw[sideIndex] == sideBefore, nil
}

// Package rank builds ranks, pages and multi-shard reads on the store's seek primitive.
//
// A query's origin is the position that it seeks to. An anchor is a sort key near the requested rows, which
// replaces a distant origin so that the shards do not return all the rows in between. [Shards] executes a
// query on several shards in up to four steps:
//
//  1. If the requested rows are far from the origin, find an anchor.
//  2. If the query seeks to a key, read that key's row from the shard that owns it, to get its sort key.
//  3. Seek to the same sort key in the other shards, sum the positions, and merge the rows.
//  4. If the query requests Ahead, count the rows that sort before the first row's tie prefix.
//
// The first attempt fetches only each shard's estimated part of the rows. If that is insufficient, the read
// is repeated with ranges that are certain to be sufficient.
package rank

import (
	"bytes"

	"github.com/laurel/laurel/store"
)

// Style selects how tied rows are ranked.
type Style uint8

// Unique ranks as 1,2,3,4, Shared as 1,2,2,4, and Dense as 1,2,2,3. Dense requires a Distinct table.
const (
	Unique Style = iota
	Shared
	Dense
)

// MemberQuery returns a query for the row and rank of member.
func (s Style) MemberQuery(table *store.Table, member string) store.Query {
	return store.Query{Table: table, Seek: store.SeekKey, Key: member, Ahead: s != Unique}
}

// ValueQuery returns a query for the rank that member has, or would have, with value.
func (s Style) ValueQuery(table *store.Table, member string, value []byte) store.Query {
	return store.Query{Table: table, Seek: store.SeekSortKey, Order: value[:table.OrderLen], Key: member, Ahead: s != Unique}
}

// Rank returns the rank from the result of a MemberQuery or ValueQuery.
func (s Style) Rank(w *store.Window) int {
	if s == Unique {
		return w.Position + 1
	}
	return w.Ahead + 1
}

// Outranks reports whether a row with value a counts toward the rank of value b, where both values belong to
// the same member.
func (s Style) Outranks(table *store.Table, a, b []byte) bool {
	n := table.TieLen
	if s == Unique {
		n = table.OrderLen
	}
	return bytes.Compare(a[:n], b[:n]) < 0
}

// TiedRowsQuery returns a query for the first two rows that could be tied with value. Pass its result to
// HasNoTies.
func TiedRowsQuery(table *store.Table, value []byte) store.Query {
	return store.Query{Table: table, Seek: store.SeekSortKey, Order: value[:table.TieLen], Count: 2}
}

// HasNoTies reports whether w, the result of a TiedRowsQuery, shows that no other row is tied.
func HasNoTies(table *store.Table, w *store.Window) bool {
	return len(w.Rows) < 2 || !bytes.Equal(w.Rows[0].Value[:table.TieLen], w.Rows[1].Value[:table.TieLen])
}

// Counter assigns ranks to consecutive rows.
type Counter struct {
	style          Style
	tieLen         int
	position, rank int
	tiePrefix      []byte
}

// NewCounter returns a counter whose first row is at position and has the Window.Ahead value ahead.
func (s Style) NewCounter(table *store.Table, position, ahead int) Counter {
	return Counter{style: s, tieLen: table.TieLen, position: position, rank: ahead + 1}
}

// Next returns the rank of the next row.
func (c *Counter) Next(value []byte) int {
	c.position++
	if c.style == Unique {
		return c.position
	}
	tie := value[:c.tieLen]
	if c.tiePrefix != nil && !bytes.Equal(tie, c.tiePrefix) {
		if c.rank++; c.style == Shared {
			c.rank = c.position
		}
	}
	c.tiePrefix = tie
	return c.rank
}

// CompareRows compares two rows of table by sort key.
func CompareRows(table *store.Table, a, b store.Row) int {
	if c := bytes.Compare(a.Value[:table.OrderLen], b.Value[:table.OrderLen]); c != 0 {
		return c
	}
	return bytes.Compare(a.Key, b.Key)
}

package storetest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/laurel/laurel/store"
)

// Model is a reference implementation of a table as a sorted slice. It favors obvious correctness over speed.
type Model struct {
	table  store.Table
	values map[string][]byte
	rows   []*modelRow
}

type modelRow struct{ sortKey, key string }

// NewModel returns an empty model.
func NewModel(table store.Table) *Model { return &Model{table: table, values: map[string][]byte{}} }

// Len returns the number of rows.
func (m *Model) Len() int { return len(m.rows) }

// Get returns a key's value, or nil.
func (m *Model) Get(key string) []byte { return m.values[key] }

// Set writes a row, or removes it if the value is empty.
func (m *Model) Set(key string, value []byte) {
	if m.values[key] != nil {
		position := m.countBefore(m.sortKeyOf(key))
		m.rows = slices.Delete(m.rows, position, position+1)
		delete(m.values, key)
	}
	if len(value) > 0 {
		m.values[key] = bytes.Clone(value)
		m.rows = slices.Insert(m.rows, m.countBefore(m.sortKeyOf(key)), &modelRow{m.sortKeyOf(key), key})
	}
}

// Rows returns all the rows, in order.
func (m *Model) Rows() []store.Row { return m.rowsInRange(0, m.Len()) }

func (m *Model) rowsInRange(first, end int) []store.Row {
	var rows []store.Row
	for _, row := range m.rows[first:end] {
		rows = append(rows, store.Row{Key: []byte(row.key), Value: m.values[row.key]})
	}
	return rows
}

func (m *Model) sortKeyOf(key string) string { return string(m.values[key][:m.table.OrderLen]) + key }

func (m *Model) countBefore(sortKey string) int {
	position, _ := slices.BinarySearchFunc(m.rows, sortKey, func(row *modelRow, sortKey string) int {
		return strings.Compare(row.sortKey, sortKey)
	})
	return position
}

func (m *Model) executeQuery(q *store.Query) store.Window {
	w := store.Window{Total: m.Len()}
	value, found := m.values[q.Key]
	var referenceValue []byte // the row or sort key that Ahead is relative to
	switch q.Seek {
	case store.Get:
		return store.Window{Found: found, Value: value}
	case store.SeekKey:
		if !found {
			return w
		}
		w.Found, w.Value, w.Position, referenceValue = true, value, m.countBefore(m.sortKeyOf(q.Key)), value
	case store.SeekSortKey:
		w.Position, referenceValue = m.countBefore(string(q.Order)+q.Key), q.Order
	case store.SeekEnd:
		w.Position = m.Len()
	}
	if first, end := max(w.Position+q.From, 0), min(w.Position+q.From+q.Count, m.Len()); first < end {
		w.First, w.Rows = first, m.rowsInRange(first, end)
		referenceValue = w.Rows[0].Value
	} else if q.Count != 0 {
		referenceValue = nil
	}
	if tieLen := m.table.TieLen; q.Ahead && referenceValue != nil {
		rowsAhead := m.rows[:m.countBefore(string(referenceValue[:tieLen]))]
		for i, row := range rowsAhead {
			if !q.Table.Distinct || i == 0 || row.sortKey[:tieLen] != rowsAhead[i-1].sortKey[:tieLen] {
				w.Ahead++
			}
		}
	}
	return w
}

// CheckWindow returns an error unless actual is the correct result of q.
func (m *Model) CheckWindow(q *store.Query, actual store.Window) error {
	expected := m.executeQuery(q)
	sameRow := func(a, b store.Row) bool { return bytes.Equal(a.Key, b.Key) && bytes.Equal(a.Value, b.Value) }
	if actual.Found == expected.Found && bytes.Equal(actual.Value, expected.Value) && actual.Position == expected.Position &&
		actual.Total == expected.Total && actual.First == expected.First && actual.Ahead == expected.Ahead &&
		slices.EqualFunc(actual.Rows, expected.Rows, sameRow) {
		return nil
	}
	return fmt.Errorf("table %#v\nSeek %d, Key %.40q, Order %.40q, From %d, Count %d, Ahead %t\nactual:   %s\nexpected: %s",
		*q.Table, q.Seek, q.Key, q.Order, q.From, q.Count, q.Ahead, formatWindow(actual), formatWindow(expected))
}

func formatWindow(w store.Window) string {
	return fmt.Sprintf("Found %t, Value %.40q, Position %d, Total %d, First %d, Ahead %d, %d rows %.40q",
		w.Found, w.Value, w.Position, w.Total, w.First, w.Ahead, len(w.Rows), w.Rows[:min(len(w.Rows), 12)])
}

// RandomBytes returns n bytes from a small alphabet, which makes ties and shared prefixes likely.
func RandomBytes(random *rand.Rand, n int) []byte {
	const alphabet = "\x00\x00\x00\x01a{\x80\xff"
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[random.IntN(len(alphabet))]
	}
	return b
}

// RandomQuery returns a valid query, usually at or near one of the rows.
func (m *Model) RandomQuery(random *rand.Rand) store.Query {
	table := m.table
	q := store.Query{Table: &table, Key: string(RandomBytes(random, 1+random.IntN(3)))}
	order := RandomBytes(random, table.OrderLen)
	if m.Len() > 0 && random.IntN(4) > 0 {
		q.Key = m.rows[random.IntN(m.Len())].key
		if random.IntN(4) > 0 {
			order = m.values[q.Key][:table.OrderLen]
		}
	}
	if !table.Ordered {
		return q
	}
	q.Seek = []store.Seek{store.Get, store.SeekKey, store.SeekKey, store.SeekSortKey, store.SeekSortKey, store.SeekSortKey, store.SeekStart, store.SeekEnd}[random.IntN(8)]
	if q.Seek == store.Get {
		return q
	}
	if q.Seek == store.SeekSortKey {
		q.Order, q.Key = randomSortKey(random, order, q.Key)
	}
	if random.IntN(2) == 0 {
		q.From, q.Count = random.IntN(21)-10, random.IntN(12)
	} else if random.IntN(8) == 0 {
		q.From, q.Count = random.IntN(2*m.Len()+1)-m.Len(), random.IntN(300)
	}
	q.Ahead = random.IntN(2) == 0 && (q.Seek != store.SeekSortKey || q.Count > 0 || len(q.Order) >= table.TieLen)
	return q
}

// randomSortKey returns the sort key of order and key, either unchanged, truncated, extended, or split at a
// different index.
func randomSortKey(random *rand.Rand, order []byte, key string) ([]byte, string) {
	sortKey := append(bytes.Clone(order), key...)
	splitIndex := random.IntN(len(sortKey) + 1)
	switch random.IntN(5) {
	case 0:
		return sortKey[:splitIndex], ""
	case 1:
		return sortKey[:splitIndex], string(sortKey[splitIndex:])
	case 2:
		return order, key + "\x00"
	}
	return order, key
}

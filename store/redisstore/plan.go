package redisstore

import (
	"fmt"

	"github.com/laurel/laurel/store"
)

// queryPlan is a set of queries, grouped by table so that lua/query.lua needs few commands. It retains no
// reference to the queries.
type queryPlan struct {
	tables  []*tablePlan
	byTable map[store.Table]*tablePlan
	// windows has one element for each query, which unpackResults fills in.
	windows []store.Window
	// cost is the sum of estimateQueryCost over the queries.
	cost int
}

type tablePlan struct {
	table store.Table
	// keys lists the rows to fetch. seeks holds a kind, a target and a range for each query other than a Get.
	keys, seeks arrayBuilder
	// keyWindows and seekWindows map each key and each seek to its index in queryPlan.windows.
	keyWindows  []int
	seekWindows []seekWindow
}

type seekWindow struct {
	window      int
	from, count int
	ranged      bool
}

// rowsPerQuery approximates how many rows Redis returns in the time of one seek.
const rowsPerQuery = 4

func estimateQueryCost(q *store.Query) int { return 1 + min(max(q.Count, 0), 1<<20)/rowsPerQuery }

func validateQueries(queries []store.Query) error {
	for i := range queries {
		q := &queries[i]
		onlyCounts := (q.Seek == store.SeekStart || q.Seek == store.SeekEnd) && q.Count == 0 && !q.Ahead
		if q.Seek != store.Get && (!q.Table.Ordered || q.Table.GetsOnly && !onlyCounts) {
			return fmt.Errorf("table %q is not ordered, so it supports only Get", q.Table.Name)
		}
	}
	return nil
}

func (p *queryPlan) getTablePlan(table *store.Table) *tablePlan {
	if n := len(p.tables); n > 0 && p.tables[n-1].table == *table {
		return p.tables[n-1]
	}
	t := p.byTable[*table]
	if t == nil {
		if p.byTable == nil {
			p.byTable = map[store.Table]*tablePlan{}
		}
		t = &tablePlan{table: *table}
		p.tables, p.byTable[*table] = append(p.tables, t), t
	}
	return t
}

// addQuery adds q to the plan and returns the index of its window.
func (p *queryPlan) addQuery(q *store.Query) int {
	t, window := p.getTablePlan(q.Table), len(p.windows)
	p.windows = append(p.windows, store.Window{})
	p.cost += estimateQueryCost(q)
	if q.Seek == store.Get || q.Seek == store.SeekKey {
		t.keys.addString(q.Key)
		t.keyWindows = append(t.keyWindows, window)
	}
	if q.Seek == store.Get {
		return window
	}

	t.seeks.addInt(int(q.Seek))
	switch q.Seek {
	case store.SeekKey:
		t.seeks.addInt(t.keys.length)
	case store.SeekSortKey:
		t.seeks.addSortKey(q.Order, q.Key)
	default:
		t.seeks.addBool(false)
	}
	ranged := q.Count != 0 || q.Ahead
	if ranged {
		t.seeks.addArrayHeader(3)
		t.seeks.addInt(q.From)
		t.seeks.addInt(q.Count)
		t.seeks.addBool(q.Ahead)
	} else {
		t.seeks.addBool(false)
	}
	t.seekWindows = append(t.seekWindows, seekWindow{window, q.From, q.Count, ranged})
	return window
}

// packPlan encodes the plan into args, and appends the Redis keys that it reads to keys. It declares no other
// keys, because during a slot migration a script runs only on a node that has all of its keys.
func (p *queryPlan) packPlan(args *arrayBuilder, shard shardKeys, keys []string) []string {
	args.addArrayHeader(len(p.tables))
	for _, t := range p.tables {
		args.addArrayHeader(7)
		args.addString(t.table.Name)
		args.addInt(len(keys) + 1)
		args.addInt(t.table.OrderLen)
		args.addInt(t.table.TieLen)
		args.addBool(t.table.Distinct)
		args.addArray(&t.keys)
		args.addArray(&t.seeks)

		keys = append(keys, shard.rows(t.table.Name))
		if t.seeks.length > 0 && !t.table.GetsOnly {
			keys = append(keys, shard.order(t.table.Name))
			if t.table.Distinct {
				keys = append(keys, shard.ties(t.table.Name))
			}
		}
	}
	return keys
}

// unpackResults decodes the results into p.windows, which then alias the input of reader.
func (p *queryPlan) unpackResults(reader *messageReader) error {
	reader.readArrayHeader()
	for _, t := range p.tables {
		reader.readArrayHeader()
		reader.readArrayHeader()
		for _, window := range t.keyWindows {
			result := &p.windows[window]
			result.Value = reader.readBytes()
			result.Found = result.Value != nil
		}
		total := reader.readInt()
		reader.readArrayHeader()
		for _, seek := range t.seekWindows {
			result, position := &p.windows[seek.window], reader.readInt()
			result.Total = total
			if position < 0 {
				continue
			}
			result.Position = position
			if seek.ranged {
				unpackRows(reader, result, t.table.OrderLen)
			}
			if len(result.Rows) > 0 {
				result.First, _ = (&store.Query{From: seek.from, Count: seek.count}).Span(position, total)
			}
		}
	}
	return reader.err
}

func unpackRows(reader *messageReader, result *store.Window, orderLen int) {
	reader.readArrayHeader()
	result.Ahead = reader.readInt()
	result.Rows = make([]store.Row, reader.readArrayHeader())
	for i := range result.Rows {
		element := reader.readBytes()
		split := min(orderLen, len(element))
		result.Rows[i] = store.Row{Key: element[split:], Value: element[:split]}
	}
	for i := range min(reader.readArrayHeader(), len(result.Rows)) {
		result.Rows[i].Value = reader.readBytes()
	}
}

// appendWindow copies result into the memory of reply.
func appendWindow(reply *store.Reply, result store.Window) {
	if result.Found {
		result.Value = reply.CopyBytes(result.Value)
	}
	rows := result.Rows
	result.Rows = nil
	if len(rows) > 0 {
		result.Rows = reply.NewRows(len(rows))
		for i, row := range rows {
			result.Rows[i] = store.Row{Key: reply.CopyBytes(row.Key), Value: reply.CopyBytes(row.Value)}
		}
	}
	reply.Windows = append(reply.Windows, result)
}

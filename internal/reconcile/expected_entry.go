package reconcile

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/key"
)

// ExpectedEntry is what a member's entry in a ranking should be.
type ExpectedEntry struct {
	Member string
	// ranking is nil for a bad row whose ranking is unknown.
	ranking *board.Ranking
	// value is the encoded entry. If it is empty, there should be none.
	value []byte
	// isExact requires exactly those bytes. Otherwise the stored entry keeps the time and the data that the row omits.
	isExact, omitsTime, omitsData bool
	// specifiesScope means that the source row has a scope, which may be empty.
	specifiesScope bool
	// err is why the row is bad.
	err error
}

// NewExactEntry returns the expectation that the encoded entry of member in ranking is value.
func NewExactEntry(ranking *board.Ranking, member string, value []byte) ExpectedEntry {
	return ExpectedEntry{ranking: ranking, Member: member, value: value, isExact: true}
}

// mergeInto returns the value to store in place of stored, which is stored itself if nothing differs.
func (e *ExpectedEntry) mergeInto(layout *key.Layout, stored []byte) []byte {
	if e.isExact || len(stored) == 0 || len(e.value) == 0 {
		return e.value
	}
	var actual, expected key.Entry
	layout.Decode(&actual, stored)
	layout.Decode(&expected, e.value)
	if e.omitsTime && actual.Numbers == expected.Numbers {
		expected.Time = actual.Time
	}
	if e.omitsData {
		expected.Data = actual.Data
	}
	if actual.Numbers == expected.Numbers && actual.Time == expected.Time {
		if bytes.Equal(actual.Data, expected.Data) {
			return stored
		}
		expected.LastSet = actual.LastSet
	}
	return layout.Append(nil, &expected)
}

// findDifferences reads the stored entries for page, which it reorders, and returns the replacements that would make them as expected.
func findDifferences(ctx context.Context, b *board.Compiled, page []ExpectedEntry) (replacements []replacement, err error) {
	compareRankings := func(a, b ExpectedEntry) int { return strings.Compare(a.ranking.Table.Name, b.ranking.Table.Name) }
	if !slices.IsSortedFunc(page, compareRankings) {
		slices.SortStableFunc(page, compareRankings)
	}
	for len(page) > 0 {
		ranking, members := page[0].ranking, make([]string, 0, len(page))
		for _, entry := range page {
			if compareRankings(entry, page[0]) != 0 {
				break
			}
			members = append(members, entry.Member)
		}
		storedValues, err := b.GetEntries(ctx, ranking, members...)
		if err != nil {
			return nil, err
		}
		for i, stored := range storedValues {
			if value := page[i].mergeInto(&b.Layout, stored); !bytes.Equal(value, stored) {
				replacements = append(replacements, replacement{ranking: ranking, member: members[i], oldValue: stored, newValue: value})
			}
		}
		page = page[len(members):]
	}
	return replacements, nil
}

package board

import (
	"bytes"
	"strings"

	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// DecodeScore returns the score of an encoded entry.
func (b *Compiled) DecodeScore(value []byte) laureltype.Number {
	return laureltype.Decimal(b.Layout.Number(value, 0), b.ScoreDecimals)
}

// DecodeEntry decodes the entry of member, who has entryRank among total entries. The result shares no memory with value.
func (b *Compiled) DecodeEntry(member string, value []byte, entryRank, total int) laureltype.Entry {
	entry := laureltype.Entry{Rank: entryRank, Member: member}
	b.decodeInto(&entry, value, total, b.allocateValues(1))
	return entry
}

// DecodeEntries decodes consecutive rows, with one allocation for all members and one for all values.
func (b *Compiled) DecodeEntries(rows []store.Row, ranks *rank.Counter, total int) []laureltype.Entry {
	memberBytes := 0
	for i := range rows {
		memberBytes += len(rows[i].Key)
	}
	var members strings.Builder
	members.Grow(memberBytes)
	entries, valuesBuffer := make([]laureltype.Entry, len(rows)), b.allocateValues(len(rows))
	for i := range rows {
		entry, start := &entries[i], members.Len()
		members.Write(rows[i].Key)
		entry.Rank, entry.Member = ranks.Next(rows[i].Value), members.String()[start:]
		valuesBuffer = b.decodeInto(entry, rows[i].Value, total, valuesBuffer)
	}
	return entries
}

func (b *Compiled) allocateValues(entryCount int) laureltype.Values {
	if !b.HasColumns() {
		return nil
	}
	return make(laureltype.Values, entryCount*len(b.Columns))
}

// decodeInto completes an entry that has its rank. It takes the entry's Values from valuesBuffer, and returns the rest.
func (b *Compiled) decodeInto(entry *laureltype.Entry, value []byte, total int, valuesBuffer laureltype.Values) laureltype.Values {
	if len(b.Tiers) > 0 {
		entry.Tier = b.findTier(entry.Rank, total, value)
	}
	entry.Score, entry.Time = b.DecodeScore(value), clock.ToTime(b.Layout.Time(value))
	if data := b.Layout.Data(value); len(data) > 0 {
		entry.Data = bytes.Clone(data)
	}
	if valuesBuffer == nil {
		return nil
	}
	entry.Values = valuesBuffer[:len(b.Columns):len(b.Columns)]
	for i := range b.Columns {
		column := &b.Columns[i]
		entry.Values[i] = laureltype.Value{Name: column.Name, Number: laureltype.Decimal(b.Layout.Number(value, b.ColumnOffset+i), column.Decimals)}
	}
	return valuesBuffer[len(b.Columns):]
}

// findTier returns the first tier that matches an entry, or "" if none does or entryRank is unknown (0).
func (b *Compiled) findTier(entryRank, total int, value []byte) string {
	if entryRank == 0 {
		return ""
	}
	for _, tier := range b.Tiers {
		var matches bool
		switch {
		case tier.Share > 0:
			matches = int64(entryRank) <= (int64(total)*tier.Share+laureltype.WholeShare-1)/laureltype.WholeShare
		case tier.Top > 0:
			matches = entryRank <= tier.Top
		default:
			matches = !b.Layout.Directions[0].SortsBefore(tier.Score, b.Layout.Number(value, 0))
		}
		if matches {
			return tier.Name
		}
	}
	return ""
}

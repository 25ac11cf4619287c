package output

import (
	"errors"
	"strconv"
	"strings"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
	"github.com/laurel/laurel/transfer"
)

// PrintPage prints a page of a ranking. A table marks the row of page.Me, and appends that row if it is not
// among page.Entries.
func (p *Printer) PrintPage(page laurel.Page, spec laurel.Spec, format Format) error {
	switch {
	case format == JSON:
		return p.PrintJSON(page)
	case format == CSV:
		w := p.Stdout.NewTextWriter()
		return errors.Join(transfer.WritePageCSV(w, page), w.Close())
	case len(page.Entries) == 0 && page.Me == nil:
		return nil
	}
	rows, containsMe := table.New(buildEntryColumns(spec)...), false
	for _, entry := range page.Entries {
		isMe := page.Me != nil && entry.Member == page.Me.Member
		rows.AddRow(formatEntryCells(entry, spec, isMe)...)
		containsMe = containsMe || isMe
	}
	if page.Me != nil && !containsMe {
		rows.AddRow("", "...")
		rows.AddRow(formatEntryCells(*page.Me, spec, true)...)
	}
	return rows.Print(p.Stdout)
}

func buildEntryColumns(spec laurel.Spec) []table.Column {
	columns := []table.Column{{Optional: true}, {Title: "RANK", AlignRight: true}, {Title: "MEMBER"}}
	if !isScoreFirstColumn(spec) {
		columns = append(columns, table.Column{Title: "SCORE", AlignRight: true})
	}
	for _, column := range spec.Columns {
		columns = append(columns, table.Column{Title: strings.ToUpper(column.Name), AlignRight: true})
	}
	columns = append(columns, table.Column{Title: "TIER", Optional: true}, table.Column{Title: "ZONE", Optional: true})
	return append(columns, table.Column{Title: "TIME"}, table.Column{Title: "DATA", Optional: true}, table.Column{Title: "PROFILE", Optional: true})
}

func formatEntryCells(entry laurel.Entry, spec laurel.Spec, isMe bool) []string {
	cells := []string{"", strconv.Itoa(entry.Rank), entry.Member}
	if isMe {
		cells[0] = ">"
	}
	if !isScoreFirstColumn(spec) {
		cells = append(cells, FormatScore(entry.Score, spec))
	}
	for _, column := range spec.Columns {
		cells = append(cells, padDecimals(entry.Values.Get(column.Name), *column.Decimals))
	}
	return append(cells, entry.Tier, string(entry.Zone), entry.Time.UTC().Format(TimeLayout), string(entry.Data), string(entry.Profile))
}

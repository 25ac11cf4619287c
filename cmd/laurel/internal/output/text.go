package output

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/laurel/laurel"
)

// TimeLayout is the layout of times in tables and messages.
const TimeLayout = "2006-01-02 15:04:05Z07:00"

// FormatScore formats score with the number of decimals that spec, which must be complete, defines for it.
func FormatScore(score laurel.Number, spec laurel.Spec) string {
	if isScoreFirstColumn(spec) {
		return padDecimals(score, *spec.Columns[0].Decimals)
	}
	return padDecimals(score, spec.Decimals)
}

// isScoreFirstColumn reports whether a board's score is the value of its first column.
func isScoreFirstColumn(spec laurel.Spec) bool {
	return len(spec.Columns) > 0 && spec.Formula == "" && spec.Scorer == ""
}

// padDecimals formats n with at least minDecimals decimals.
func padDecimals(n laurel.Number, minDecimals int) string {
	text, missing := n.String(), minDecimals-n.Decimals()
	if n.IsZero() || missing <= 0 {
		return text
	}
	if n.Decimals() == 0 {
		text += "."
	}
	return text + strings.Repeat("0", missing)
}

// FormatRanking names a ranking in a message. An empty scope is the overall ranking.
func FormatRanking(period, scope string) string {
	if scope == "" {
		return "period " + period
	}
	return fmt.Sprintf("period %s, scope %q", period, scope)
}

// FormatPeriodState returns "open" or "closed".
func FormatPeriodState(period laurel.Period) string {
	if period.Closed {
		return "closed"
	}
	return "open"
}

// FormatBoardList formats the boards that a key or a webhook is limited to. An empty list means all boards.
func FormatBoardList(boards []string) string { return cmp.Or(strings.Join(boards, ","), "all boards") }

// FormatCount returns n followed by the singular or plural noun, such as "1 entry" or "2 entries".
func FormatCount(n int, singular, plural string) string {
	if n == 1 {
		return "1 " + singular
	}
	return strconv.Itoa(n) + " " + plural
}

// FormatDifferences summarizes the changes that a rebuild made or would make.
func FormatDifferences(report *laurel.RebuildReport) string {
	return fmt.Sprintf("%d added, %d changed, %d removed", report.Added, report.Changed, report.Removed)
}

package flags

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
)

var periodKinds = []string{"all", "hour", "day", "week", "month", "quarter", "year", "last7d"}

// RankingFlagNames are the flags that Ranking.Register adds.
var RankingFlagNames = []string{"period", "scope", "at", "ago"}

// Ranking holds the flags that select one ranking of a board.
type Ranking struct {
	period, scope string
	at            Time
	ago           int
	// isChanged reports whether a flag was set, even to "" or 0.
	isChanged func(name string) bool
}

// Register adds --period, --scope, --at and --ago to cmd.
func (f *Ranking) Register(cmd *cobra.Command) {
	flagSet := cmd.Flags()
	f.isChanged = flagSet.Changed
	flagSet.StringVar(&f.period, "period", "", "a period's `id` (2026-W10), or a kind (week) for the current one; defaults to the board's first kind")
	flagSet.StringVar(&f.scope, "scope", "", "a `scope`, instead of the overall ranking, which is \"\"")
	flagSet.Var(&f.at, "at", "the period that contains this time")
	flagSet.IntVar(&f.ago, "ago", 0, "go back `N` periods")
	RegisterCompletions(cmd, "period", periodKinds...)
}

// IsSet reports whether any of the flags was set.
func (f *Ranking) IsSet() bool {
	return slices.ContainsFunc(RankingFlagNames, f.isChanged)
}

// HasEmptyScope reports whether --scope was explicitly set to "".
func (f *Ranking) HasEmptyScope() bool { return f.isChanged("scope") && f.scope == "" }

// SelectView returns the view of board that the flags specify. spec supplies the time zone for --at.
func (f *Ranking) SelectView(board *client.Board, spec laurel.Spec) (client.View, error) {
	view := board.View
	if f.isChanged("ago") {
		view = view.Ago(f.ago)
	}
	if f.period != "" {
		view = view.Period(f.period)
	} else if f.isChanged("period") {
		return view, UsageErrorf("--period is empty; specify a period's id or kind, or omit the flag")
	}
	if f.isChanged("scope") {
		view = view.Scope(f.scope)
	}
	at, err := f.at.Resolve(spec)
	if !at.IsZero() {
		view = view.At(at)
	}
	return view, err
}

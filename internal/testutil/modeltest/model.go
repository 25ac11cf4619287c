// Package modeltest checks the library against a reference model. The model stores each ranking as a slice
// and sorts it for every query, so it is too simple to share the library's bugs.
//
// Run applies seeded random operations to both and compares the results. Board exposes the model to tests
// that generate their own operations.
package modeltest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/laurel/laurel"
)

type entry struct {
	member            string
	columns           []int64
	time, lastSetTime time.Time
	data              string
}

type rankingID struct{ period, scope string }

// model is the reference implementation of a board. It supports integer scores, the periods "all", "day" and
// "hour" in UTC, and the single formula a*2 - b.
type model struct {
	spec            laurel.Spec
	columns         []laurel.Column
	rankings        map[rankingID][]entry
	submissionsByID map[[2]string]string
	// previousByID has the entry that each of those submissions found in its first ranking, if there was one.
	previousByID map[[2]string]entry
}

func newModel(spec laurel.Spec) *model {
	m := &model{spec: spec, columns: spec.Columns, rankings: map[rankingID][]entry{}, submissionsByID: map[[2]string]string{}, previousByID: map[[2]string]entry{}}
	if len(m.columns) == 0 {
		m.columns = []laurel.Column{{Op: spec.Op, Order: spec.Order}}
	}
	return m
}

func (m *model) computeScore(e entry) int64 {
	if m.spec.Formula != "" {
		return e.columns[0]*2 - e.columns[1]
	}
	return e.columns[0]
}

func compareInOrder(order laurel.Order, a, b int64) int {
	if order == laurel.Desc {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}

func (m *model) compareScores(a, b entry) int {
	if m.spec.Formula != "" {
		return compareInOrder(m.spec.Order, m.computeScore(a), m.computeScore(b))
	}
	for i, c := range m.columns {
		if n := compareInOrder(c.Order, a.columns[i], b.columns[i]); n != 0 {
			return n
		}
	}
	return 0
}

func (m *model) compareEntries(a, b entry) int {
	byTime := a.time.Compare(b.time)
	if m.spec.Ties == laurel.Latest {
		byTime = -byTime
	}
	return cmp.Or(m.compareScores(a, b), byTime, strings.Compare(a.member, b.member))
}

func (m *model) sortEntries(id rankingID) []entry {
	return slices.SortedFunc(slices.Values(m.rankings[id]), m.compareEntries)
}

// computeRank returns the rank that e has, or would have, among the other members of the sorted ranking.
func (m *model) computeRank(ranking []entry, e entry) int {
	var betterEntries []entry
	for _, other := range ranking {
		if other.member != e.member && (m.compareScores(other, e) < 0 || m.spec.Ranks == laurel.Unique && m.compareEntries(other, e) < 0) {
			betterEntries = append(betterEntries, other)
		}
	}
	if m.spec.Ranks == laurel.Dense {
		betterEntries = slices.CompactFunc(betterEntries, func(a, b entry) bool { return m.compareScores(a, b) == 0 })
	}
	return len(betterEntries) + 1
}

func (m *model) findEntry(id rankingID, member string) (entry, bool) {
	if i := indexOf(m.rankings[id], member); i >= 0 {
		return m.rankings[id][i], true
	}
	return entry{}, false
}

func indexOf(ranking []entry, member string) int {
	return slices.IndexFunc(ranking, func(e entry) bool { return e.member == member })
}

func (m *model) removeEntry(id rankingID, member string) {
	m.rankings[id] = slices.DeleteFunc(m.rankings[id], func(e entry) bool { return e.member == member })
}

func (m *model) putEntry(id rankingID, e entry) {
	m.removeEntry(id, e.member)
	m.rankings[id] = append(m.rankings[id], e)
}

// PeriodID returns the ID of the period of the given kind that contains at.
func PeriodID(kind string, at time.Time) string {
	if layout, ok := map[string]string{"day": time.DateOnly, "hour": "2006-01-02T15Z"}[kind]; ok {
		return at.UTC().Format(layout)
	}
	return kind
}

// resolveTargets returns the rankings that s writes to.
func (m *model) resolveTargets(s laurel.Submission) (targets []rankingID) {
	for _, period := range m.spec.Periods {
		period = PeriodID(period, s.Time)
		if len(s.Scopes) == 0 || *m.spec.Overall {
			targets = append(targets, rankingID{period, ""})
		}
		for _, scope := range s.Scopes {
			targets = append(targets, rankingID{period, scope})
		}
	}
	return targets
}

// applySubmission applies s to all of its target rankings, or to none on error. s.Time must be set.
func (m *model) applySubmission(s laurel.Submission) (laurel.Status, error) {
	content, id := fmt.Sprint(s), [2]string{s.Member, s.ID}
	if previousContent, ok := m.submissionsByID[id]; ok && previousContent == content {
		return laurel.Duplicate, nil
	} else if ok {
		return laurel.Refused, laurel.ErrIDReused
	}
	status, results := laurel.Unchanged, map[rankingID]entry{}
	for _, id := range m.resolveTargets(s) {
		old, found := m.findEntry(id, s.Member)
		next, changed, err := m.applyOperator(old, found, s)
		if err != nil {
			return laurel.Refused, err
		}
		if changed && m.spec.Op == laurel.Best {
			status, next.data = laurel.Applied, string(s.Data)
		} else if changed {
			status, next.data = laurel.Applied, cmp.Or(string(s.Data), old.data)
		}
		results[id] = next
	}
	if previous, found := m.findEntry(m.resolveTargets(s)[0], s.Member); found && s.ID != "" {
		m.previousByID[id] = previous
	}
	for id, e := range results {
		m.putEntry(id, e)
	}
	if s.ID != "" {
		m.submissionsByID[id] = content
	}
	return status, nil
}

func (m *model) applyOperator(old entry, found bool, s laurel.Submission) (next entry, changed bool, err error) {
	next = entry{member: s.Member, columns: make([]int64, len(m.columns)), time: old.time, lastSetTime: old.lastSetTime, data: old.data}
	copy(next.columns, old.columns)
	for i, c := range m.columns {
		input := cmp.Or(s.Score, s.Values[c.Name])
		n := input.Int64()
		switch {
		case input.IsZero() && c.Op == laurel.Best && (!found || m.spec.Op == laurel.Best):
			return old, false, laurel.ErrInvalid
		case input.IsZero():
		case m.spec.Op == laurel.Best, c.Op == laurel.Best && (!found || compareInOrder(c.Order, n, old.columns[i]) < 0):
			next.columns[i] = n
		case c.Op == laurel.Add:
			next.columns[i] += n
		case c.Op == laurel.Set && !s.Time.Before(old.lastSetTime):
			next.columns[i], next.lastSetTime = n, s.Time
		}
	}
	if found && m.spec.Op == laurel.Best {
		if cmp.Or(m.compareScores(next, old), s.Time.Compare(old.time)) >= 0 {
			return old, false, nil
		}
	} else if found && slices.Equal(next.columns, old.columns) {
		return next, false, nil
	}
	outOfOrder := s.Time.Before(old.lastSetTime)
	if m.spec.Op == laurel.Best || m.spec.Op == laurel.Set && !outOfOrder || s.Time.After(old.time) {
		next.time = s.Time
	}
	return next, true, nil
}

// formatExpected formats a model entry, with its rank in ranking, for comparison with formatActual.
func (m *model) formatExpected(ranking []entry, e entry) string {
	var columns []int64
	if len(m.spec.Columns) > 0 {
		columns = e.columns
	}
	return fmt.Sprint(m.computeRank(ranking, e), " ", e.member, " ", m.computeScore(e), columns, e.time.UnixMicro(), e.data)
}

// formatActual formats a library entry in the same form as formatExpected.
func formatActual(e laurel.Entry) string {
	var columns []int64
	for _, value := range e.Values {
		columns = append(columns, value.Number.Int64())
	}
	return fmt.Sprint(e.Rank, " ", e.Member, " ", e.Score.Int64(), columns, e.Time.UnixMicro(), string(e.Data))
}

package modeltest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

// MemberName returns the name of the member with index i.
func MemberName(i int) string { return fmt.Sprint("m", i) }

// Board is the reference model for a test that calls the library itself and records here each operation that
// took effect. It is safe for concurrent use. Operations on different members commute, so they can be recorded
// in any order.
type Board struct {
	mu    sync.Mutex
	model *model
	// hiddenEntries holds the entries of each banned member.
	hiddenEntries map[string]map[rankingID]entry
}

// NewBoard returns an empty model. spec must be the result of Spec.Complete.
func NewBoard(spec laurel.Spec) *Board {
	return &Board{model: newModel(spec), hiddenEntries: map[string]map[rankingID]entry{}}
}

// Submit applies s and returns the expected status and error. s.Time must be set.
func (b *Board) Submit(s laurel.Submission) (laurel.Status, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s.Backfill = false
	return b.model.applySubmission(s)
}

// Remove removes member from one ranking.
func (b *Board) Remove(period, scope, member string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.model.removeEntry(rankingID{period, scope}, member)
}

// Ban hides the entries of member, which must not be banned already.
func (b *Board) Ban(member string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hiddenEntries[member] = b.removeAllEntries(member)
}

// IsBanned reports whether member is banned.
func (b *Board) IsBanned(member string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.hiddenEntries[member] != nil
}

// Unban restores the hidden entries of member.
func (b *Board) Unban(member string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for id, e := range b.hiddenEntries[member] {
		b.model.putEntry(id, e)
	}
	delete(b.hiddenEntries, member)
}

// Erase removes a member's entries and any ban.
func (b *Board) Erase(member string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.removeAllEntries(member)
	delete(b.hiddenEntries, member)
}

func (b *Board) removeAllEntries(member string) map[rankingID]entry {
	removed := map[rankingID]entry{}
	for id := range b.model.rankings {
		if e, ok := b.model.findEntry(id, member); ok {
			removed[id] = e
			b.model.removeEntry(id, member)
		}
	}
	return removed
}

// Members returns a ranking's members in rank order.
func (b *Board) Members(period, scope string) (members []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range b.model.sortEntries(rankingID{period, scope}) {
		members = append(members, e.member)
	}
	return members
}

// CompareEntry returns an error if e differs from the model's entry for member. It ignores the rank, which
// concurrent writes to other members can change. A nil e means that the library has no entry.
func (b *Board) CompareEntry(period, scope, member string, e *laurel.Entry) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	actual, expected := "no entry", "no entry"
	if e != nil {
		unranked := *e
		unranked.Rank = 1
		actual = formatActual(unranked)
	}
	if e, ok := b.model.findEntry(rankingID{period, scope}, member); ok {
		expected = b.model.formatExpected(nil, e)
	}
	if actual != expected {
		return fmt.Errorf("%s in %s/%s:\nexpected %s\n  actual %s", member, period, scope, expected, actual)
	}
	return nil
}

// CheckBoard compares every ranking of board with the model, in full and through one random kind of read, and
// then compares the bans. board must have no concurrent writers. Member indexes are below memberCount.
func (b *Board) CheckBoard(t *testing.T, board *laurel.Board, memberCount int, seed uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := &runner{t: t, ctx: t.Context(), rand: rand.New(rand.NewPCG(seed, 1)), model: b.model, memberCount: memberCount, reader: board}
	for id := range b.model.rankings {
		view, ranking := board.Period(id.period).Scope(id.scope), b.model.sortEntries(id)
		page, err := view.Top(r.ctx, laurel.MaxLimit)
		require.NoError(r.t, err)
		r.requireEntries(fmt.Sprint(board.Name(), id), page.Entries, ranking, ranking)
		r.checkRandomRead(view, ranking)
	}
	r.checkRankings()
	bans, err := board.Bans(r.ctx, laurel.ListQuery{Limit: laurel.MaxLimit})
	require.NoError(r.t, err)
	bans.Bans = slices.DeleteFunc(bans.Bans, func(ban laurel.Ban) bool { return b.hiddenEntries[ban.Member] != nil })
	require.Equal(t, len(b.hiddenEntries), bans.Total, "ban count")
	require.Empty(t, bans.Bans, "bans that the model does not have")
}

package soak

import (
	"errors"
	"fmt"
	"slices"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/internal/testutil/modeltest"
)

type rankingID struct{ board, period, scope string }

func (id rankingID) newView(c *client.Client) client.View {
	return c.Board(id.board).Period(id.period).Scope(id.scope)
}

func (w *worker) randomRanking() rankingID {
	board := pickRandom(w.rand, playerBoards...)
	at, _ := w.randomTime()
	id := rankingID{board: board, period: modeltest.PeriodID(pickRandom(w.rand, w.specs[board].Periods...), at)}
	if board != leagueBoard && w.rand.IntN(4) == 0 {
		id.scope = pickRandom(w.rand, scopes...)
	}
	return id
}

// checkRandomRead performs a random kind of read, which must reflect every acknowledged write to one of the
// worker's members.
func (w *worker) checkRandomRead() error {
	id, member := w.randomRanking(), w.randomMember()
	reads := []func(*worker, client.View, string) ([]laurel.Entry, error){
		(*worker).readMember, (*worker).readPage, (*worker).readAround, (*worker).readAmong, (*worker).readHistory, (*worker).readAggregates,
	}
	if id.board == leagueBoard {
		reads = append(reads, (*worker).readGroup)
	}
	read := pickRandom(w.rand, reads...)
	return w.runOperation("read", func(c *client.Client) error {
		entries, err := read(w, id.newView(c), member)
		var found *laurel.Entry
		if errors.Is(err, laurel.ErrMemberNotFound) {
			entries = nil
		} else if err != nil {
			return err
		}
		if i := slices.IndexFunc(entries, func(e laurel.Entry) bool { return e.Member == member }); i >= 0 {
			found = &entries[i]
		}
		if err := w.models[id.board].CompareEntry(id.period, id.scope, member, found); err != nil {
			return fmt.Errorf("%s: %w", id.board, err)
		}
		return nil
	})
}

func (w *worker) readMember(v client.View, member string) ([]laurel.Entry, error) {
	standing, err := v.Member(w.ctx, member)
	return []laurel.Entry{standing.Entry}, err
}

func (w *worker) readPage(v client.View, _ string) ([]laurel.Entry, error) {
	page, err := v.Top(w.ctx, 2*playerCount)
	return page.Entries, err
}

func (w *worker) readAround(v client.View, member string) ([]laurel.Entry, error) {
	// A multi-shard read is not a snapshot, so concurrent writes can move the member off a short page.
	page, err := v.Page(w.ctx, laurel.PageQuery{Around: member, Me: member, Limit: 5})
	if page.Me == nil {
		return nil, err
	}
	return []laurel.Entry{*page.Me}, err
}

func (w *worker) readAmong(v client.View, member string) (entries []laurel.Entry, err error) {
	friends, err := v.Among(w.ctx, []string{modeltest.MemberName(0), member, modeltest.MemberName(playerCount - 1)})
	for _, friend := range friends {
		entries = append(entries, friend.Entry)
	}
	return entries, err
}

func (w *worker) readHistory(v client.View, member string) (entries []laurel.Entry, err error) {
	standings, err := v.History(w.ctx, member, 1)
	for _, standing := range standings {
		entries = append(entries, standing.Entry)
	}
	return entries, err
}

// readAggregates performs the reads that depend on other workers' members. Their results are only checked at the
// end of the run.
func (w *worker) readAggregates(v client.View, member string) ([]laurel.Entry, error) {
	if _, err := v.Stats(w.ctx, 5); err != nil {
		return nil, err
	}
	if _, err := v.RankOf(w.ctx, laurel.Int(10)); err != nil {
		return nil, err
	}
	return w.readMember(v, member)
}

func (w *worker) readGroup(v client.View, member string) ([]laurel.Entry, error) {
	group, err := v.League(w.ctx, member)
	return group.Entries, err
}

package modeltest

import (
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

// requireEntries asserts that actual equals expected, which is a subset of the sorted ranking.
func (r *runner) requireEntries(description string, actual []laurel.Entry, ranking, expected []entry) {
	r.t.Helper()
	var actualRows, expectedRows []string
	for _, e := range actual {
		actualRows = append(actualRows, formatActual(e))
	}
	for _, e := range expected {
		expectedRows = append(expectedRows, r.model.formatExpected(ranking, e))
	}
	require.Equal(r.t, expectedRows, actualRows, description)
}

// randomQuery returns a random page query and the entries of ranking that match it, in the query's order.
func (r *runner) randomQuery(ranking []entry) (laurel.PageQuery, []entry) {
	q := laurel.PageQuery{Limit: 1 + r.rand.IntN(12), Reverse: r.rand.IntN(3) == 0}
	if r.rand.IntN(3) == 0 {
		low := r.randomNumber()
		q.Min, q.Max = pickRandom(r, low, laurel.Number{}), pickRandom(r, laurel.Int(low.Int64()+r.rand.Int64N(4)), laurel.Number{})
	}
	matching := slices.DeleteFunc(slices.Clone(ranking), func(e entry) bool {
		return !q.Min.IsZero() && r.model.computeScore(e) < q.Min.Int64() || !q.Max.IsZero() && r.model.computeScore(e) > q.Max.Int64()
	})
	if q.Reverse {
		slices.Reverse(matching)
	}
	return q, matching
}

// requirePage runs q and asserts that the page holds the matching entries from index start.
func (r *runner) requirePage(view laurel.View, q laurel.PageQuery, ranking, matching []entry, start int) laurel.Page {
	r.t.Helper()
	page, err := view.Page(r.ctx, q)
	require.NoError(r.t, err)
	description, end := fmt.Sprintf("page %+v", q), min(start+q.Limit, len(matching))
	r.requireEntries(description, page.Entries, ranking, matching[min(start, end):end])
	require.Equal(r.t, len(ranking), page.Total, description+": total")
	if start < end {
		require.Equal(r.t, []bool{start > 0, end < len(matching)}, []bool{page.Prev != "", page.Next != ""}, description+": has prev, next")
	}
	return page
}

func (r *runner) checkPage(view laurel.View, ranking []entry) {
	q, matching := r.randomQuery(ranking)
	q.Offset, q.Me = r.rand.IntN(len(matching)+3), r.randomMember()
	page := r.requirePage(view, q, ranking, matching, q.Offset)
	i := indexOf(ranking, q.Me)
	require.Equal(r.t, i >= 0, page.Me != nil, "has me")
	if i >= 0 {
		require.Equal(r.t, r.model.formatExpected(ranking, ranking[i]), formatActual(*page.Me), "me")
	}
}

func (r *runner) checkAround(view laurel.View, ranking []entry) {
	q, matching := r.randomQuery(ranking)
	q.Around = r.randomMember()
	memberIndex := indexOf(ranking, q.Around)
	if memberIndex < 0 {
		_, err := view.Page(r.ctx, q)
		require.ErrorIs(r.t, err, laurel.ErrMemberNotFound, "around a member with no entry")
		return
	}
	// A member outside the score range is positioned at the nearer end of the range.
	centerIndex := 0
	for _, e := range matching {
		if c := r.model.compareEntries(e, ranking[memberIndex]); c < 0 && !q.Reverse || c > 0 && q.Reverse {
			centerIndex++
		}
	}
	r.requirePage(view, q, ranking, matching, max(min(centerIndex-(q.Limit-1)/2, len(matching)-q.Limit), 0))
}

func (r *runner) checkCursors(view laurel.View, ranking []entry) {
	q, matching := r.randomQuery(ranking)
	q.Limit += len(matching) / 8
	start, page := 0, r.requirePage(view, q, ranking, matching, 0)
	for page.Next != "" {
		start, q.Cursor = start+q.Limit, page.Next
		page = r.requirePage(view, q, ranking, matching, start)
	}
	for page.Prev != "" {
		start, q.Cursor = start-q.Limit, page.Prev
		page = r.requirePage(view, q, ranking, matching, start)
	}
	require.Equal(r.t, 0, start, "start after paging back")
}

func (r *runner) checkMember(view laurel.View, ranking []entry) {
	member := r.randomMember()
	actual, err := view.Member(r.ctx, member)
	i := indexOf(ranking, member)
	if i < 0 {
		require.ErrorIs(r.t, err, laurel.ErrMemberNotFound)
	} else {
		require.NoError(r.t, err)
		require.Equal(r.t, r.model.formatExpected(ranking, ranking[i]), formatActual(actual.Entry), "member")
		require.Equal(r.t, len(ranking), actual.Total, "total")
		require.Equal(r.t, 100*float64(i+1)/float64(len(ranking)), actual.TopPercent, "top percent")
	}
}

func (r *runner) checkAmong(view laurel.View, ranking []entry) {
	members := make([]string, r.rand.IntN(10))
	for i := range members {
		members[i] = r.randomMember()
	}
	expected := slices.DeleteFunc(slices.Clone(ranking), func(e entry) bool { return !slices.Contains(members, e.member) })
	friends, err := view.Among(r.ctx, members)
	require.NoError(r.t, err)
	require.Len(r.t, friends, len(expected))
	for i, friend := range friends {
		require.Equal(r.t, r.model.formatExpected(ranking, expected[i]), formatActual(friend.Entry), "friend")
		require.Equal(r.t, r.model.computeRank(expected, expected[i]), friend.RankAmong, "rank among friends")
	}
}

func (r *runner) checkRankOf(view laurel.View, ranking []entry) {
	hypothetical := entry{columns: make([]int64, len(r.model.columns)), time: time.Now().AddDate(1000, 0, 0)}
	if hypothetical.columns[0] = r.randomNumber().Int64(); r.model.spec.Formula != "" {
		hypothetical.columns[1] = r.randomNumber().Int64()
	}
	actual, err := view.RankOf(r.ctx, laurel.Int(r.model.computeScore(hypothetical)))
	require.NoError(r.t, err)
	require.Equal(r.t, laurel.ProjectedRank{Rank: r.model.computeRank(ranking, hypothetical), Total: len(ranking)}, actual, "rank of a score")
}

func (r *runner) checkStats(view laurel.View, ranking []entry) {
	bucketCount := 1 + r.rand.IntN(8)
	stats, err := view.Stats(r.ctx, bucketCount)
	require.NoError(r.t, err)
	require.Equal(r.t, len(ranking), stats.Count, "count")
	if len(ranking) == 0 {
		return
	}
	var scores []int64
	for _, e := range ranking {
		scores = append(scores, r.model.computeScore(e))
	}
	slices.Sort(scores)
	countAtMost := func(score int64) int { n, _ := slices.BinarySearch(scores, score+1); return n }
	require.Equal(r.t, laurel.Int(scores[0]), stats.Min, "min")
	require.Equal(r.t, laurel.Int(scores[len(scores)-1]), stats.Max, "max")
	for _, p := range stats.Percentiles {
		i := slices.IndexFunc(scores, func(s int64) bool { return countAtMost(s)*100 >= p.Percent*len(scores) })
		require.Equal(r.t, laurel.Int(scores[i]), p.Score, fmt.Sprint("percentile ", p.Percent))
	}
	nextMin := scores[0]
	for _, b := range stats.Histogram {
		require.Equal(r.t, laurel.Int(nextMin), b.Min, "bucket min")
		require.Equal(r.t, countAtMost(b.Max.Int64())-countAtMost(nextMin-1), b.Count, "bucket count")
		nextMin = b.Max.Int64() + 1
	}
	require.Equal(r.t, scores[len(scores)-1], nextMin-1, "max of the last bucket")
	require.LessOrEqual(r.t, len(stats.Histogram), bucketCount)
}

func (r *runner) checkRankings() {
	actual, expected := map[rankingID]int{}, map[rankingID]int{}
	for q := (laurel.RankingsQuery{Limit: 2}); ; {
		list, err := r.reader.Rankings(r.ctx, q)
		require.NoError(r.t, err)
		for _, k := range list.Rankings {
			actual[rankingID{k.Period.ID, k.Scope}] += k.Total
		}
		if q.Cursor = list.Next; q.Cursor == "" {
			break
		}
	}
	for id, ranking := range r.model.rankings {
		if len(ranking) > 0 {
			expected[id] = len(ranking)
		}
	}
	require.Equal(r.t, expected, actual, "rankings")
}

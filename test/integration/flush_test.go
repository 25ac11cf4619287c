package integration

import (
	"context"
	"fmt"
	"iter"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

// recordingSink records the most recent flush of each period.
type recordingSink struct {
	periods    map[string]string
	entries    []laurel.Entry
	flushCount int
	onStart    func()
}

func (s *recordingSink) Flush(_ context.Context, ranking laurel.Flushed, pages iter.Seq2[[]laurel.Entry, error]) error {
	if s.entries = nil; s.onStart != nil {
		s.onStart()
	}
	for page, err := range pages {
		if err != nil {
			return err
		}
		s.entries = append(s.entries, page...)
	}
	s.periods[ranking.Period.ID] = fmt.Sprint(formatEntries(s.entries), " closed:", ranking.Period.Closed)
	s.flushCount++
	return nil
}

func newRecordingSink() *recordingSink { return &recordingSink{periods: map[string]string{}} }

func TestFlush_WritesLiveAndArchivedRankings(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		s := newFakeSource(newSourceRow("ada", 5), newSourceRow("bob", 5), newSourceRow("eve", 1))
		db := env.openDB(s.configureSource)
		board := ensureBoard(db, `{"periods": ["day"], "ranks": "shared", "keep": "0s", "shards": 2}`)
		queryStandings := func() []string { return env.querySQL("SELECT place || member FROM laurel_standings ORDER BY position") }
		report := testutil.Must(board.Flush(ctx, laurel.FlushOptions{Force: true}))
		require.Equal(t, 3, report.Entries)
		require.Equal(t, 3, report.Rebuild.Added)
		require.Equal(t, []string{"1ada", "1bob", "3eve"}, queryStandings())
		testutil.Must(board.Flush(ctx, laurel.FlushOptions{Top: 1}))
		require.Equal(t, []string{"1ada"}, queryStandings())

		submitAll(t, board, generateSubmissions(2500)...)
		var all []laurel.Entry
		for entry, err := range board.All(ctx) {
			require.NoError(t, err)
			all = append(all, entry)
		}
		sink := newRecordingSink()
		for _, delay := range []time.Duration{0, day} {
			env.advanceAndMaintain(delay, db)
			testutil.Must(board.Period(monday).Flush(ctx, laurel.FlushOptions{Sink: sink}))
			require.Equal(t, all, sink.entries)
			testutil.Must(board.Period(monday).Flush(ctx, laurel.FlushOptions{Sink: sink, Top: 1500}))
			require.Equal(t, all[:1500], sink.entries)
		}
	})
}

func TestFlush_OmitsMemberErasedAtStart(t *testing.T) {
	db, sink := newEmbeddedEnv(t, "").openDB(), newRecordingSink()
	board := ensureBoard(db, `{}`)
	submitAll(t, board, newSubmission("ada", 1), newSubmission("eve", 2))
	sink.onStart = func() { require.NoError(t, db.Erase(ctx, "eve")) }
	testutil.Must(board.Flush(ctx, laurel.FlushOptions{Sink: sink}))
	require.Equal(t, "ada=1", formatEntries(sink.entries))
}

func TestFlush_NeverWritesPartialRanking(t *testing.T) {
	env, flushProcess, sink := newEmbeddedEnv(t, ""), new(simulatedProcess), newRecordingSink()
	db := env.openDB()
	board := ensureBoard(db, dailySpec)
	submitAll(t, board, generateSubmissions(20)...)
	env.advanceAndMaintain(day, db)
	flushProcess.setHook("scan e/", func() {
		env.advanceAndMaintain(time.Hour, db)
		flushProcess.setHook("scanned e/", func() { submitAll(t, board, newBackfill("ada", 1)) })
	})
	view := getBoard(env.openDBInProcess(flushProcess)).Period(monday)
	requireAPIError(t, testutil.ErrorOf(view.Flush(ctx, laurel.FlushOptions{Sink: sink})), laurel.ErrBusy, "retry the request")
	require.Equal(t, 0, sink.flushCount)
	require.Equal(t, 21, testutil.Must(view.Flush(ctx, laurel.FlushOptions{Sink: sink})).Entries)
}

func TestScheduledFlush_WritesFinalStateOfEachPeriod(t *testing.T) {
	env, sink := newEmbeddedEnv(t, ""), newRecordingSink()
	withScheduledFlush := func(config *laurel.Config) {
		config.Sink, config.Flushes = sink, []laurel.FlushSchedule{{Board: "b", Top: 1, Every: time.Minute}}
	}
	db, other := env.openDB(withScheduledFlush), env.openDB(withScheduledFlush)
	board := ensureBoard(db, `{"periods": ["hour"]}`)
	submitAll(t, board, newSubmission("ada", 1), newSubmission("bob", 2))
	env.advanceAndMaintain(0, db)
	env.advanceAndMaintain(time.Second, other)
	require.Equal(t, 1, sink.flushCount)
	require.Equal(t, map[string]string{"2026-03-02T10Z": "bob=2 closed:false"}, sink.periods)

	env.advanceAndMaintain(time.Hour, other)
	submitAll(t, board, newSubmission("eve", 1), laurel.Submission{Member: "ada", Score: laurel.Int(3), Time: startTime})
	env.advanceAndMaintain(5*time.Hour, db)
	require.Equal(t, map[string]string{
		"2026-03-02T10Z": "ada=3 closed:true", "2026-03-02T11Z": "eve=1 closed:true", "2026-03-02T16Z": " closed:false",
	}, sink.periods)
	previousFlushCount := sink.flushCount
	env.advanceAndMaintain(time.Minute, db)
	require.Equal(t, previousFlushCount+1, sink.flushCount)
}

package integration

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

// Two processes archive and evict a period in a tight loop, while others backfill and read it.
func TestBackfillsConcurrentWithArchiving_LoseNoWrites(t *testing.T) {
	t.Parallel()
	runOnEachStore(t, func(t *testing.T, env *testEnv) {
		const memberCount, writerCount, roundsPerWriter = 30, 3, 25
		db := env.openDB()
		board := ensureBoard(db, `{"op": "add", "periods": ["day"], "keep": "0s", "shards": 3}`)
		submitAll(t, board, generateSubmissions(memberCount)...)
		env.advanceAndMaintain(day, db)
		loopCtx, stop := context.WithCancel(ctx)
		var backgroundLoops sync.WaitGroup
		startLoop := func(work func() error) {
			backgroundLoops.Go(func() {
				for loopCtx.Err() == nil {
					if !assert.NoError(t, work()) {
						return
					}
				}
			})
		}
		for _, maintainer := range []*laurel.DB{env.openDB(), env.openDB()} {
			startLoop(func() error {
				env.advanceClock(leaseExpiry)
				return maintainer.Maintain(ctx)
			})
		}
		var last laurel.Standing
		startLoop(func() error {
			now, err := board.Period(monday).Member(ctx, "bob")
			if err == nil && (now.Total != memberCount || now.Score.Int64() < last.Score.Int64()) {
				err = fmt.Errorf("read %+v after %+v", now, last)
			}
			last = now
			return err
		})
		var group errgroup.Group
		for range writerCount {
			db := env.openDB()
			group.Go(func() (err error) {
				for i := 0; i < roundsPerWriter && err == nil; i++ {
					for _, member := range []string{"bob", "🏆"} {
						_, submitErr := getBoard(db).Submit(ctx, laurel.Submission{Member: member, Score: laurel.Int(1), Time: startTime, Backfill: true})
						err = errors.Join(err, submitErr, db.Maintain(ctx))
					}
					time.Sleep(rand.N(10 * time.Millisecond)) // so that the next write hits a different stage of archiving
				}
				return err
			})
		}
		err := group.Wait()
		stop()
		backgroundLoops.Wait()
		require.NoError(t, err)
		env.advanceAndMaintain(2*env.now().Sub(startTime), db) // a write keeps a ranking open for up to twice the time it has waited
		require.False(t, env.isInStore(monday, ""))
		for _, member := range []string{"bob", "🏆"} {
			require.Equal(t, laurel.Int(3+writerCount*roundsPerWriter), testutil.Must(board.Period(monday).Member(ctx, member)).Score)
		}
	})
}

package redisstore_test

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil/redistest"
)

// scoreOperation adds amount to the score of a member, or reads the score if amount is 0. Its output is the
// resulting score.
type scoreOperation struct {
	member int
	amount int64
}

type memberScores [3]int64

var scoresModel = porcupine.Model{
	Init: func() any { return memberScores{} },
	Step: func(state, input, output any) (bool, any) {
		after, in := state.(memberScores), input.(scoreOperation)
		after[in.member] += in.amount
		return after[in.member] == output.(int64), after
	},
}

func TestHistories_AreLinearizableWithDroppedReplies(t *testing.T) {
	t.Parallel()
	const processes, callers, operationCount = 3, 3, 80
	proxy := redistest.StartProxy(t, redistest.StartSingle(t).Addr)
	var histories [processes * callers][]porcupine.Operation
	var goroutines sync.WaitGroup
	begin, startedAt := make(chan struct{}), time.Now()
	for process := range processes {
		board := openBoard(t, proxy.URL()+"?timeout=30s", selectMirrorOption(process))
		for caller := process * callers; caller < (process+1)*callers; caller++ {
			goroutines.Go(func() {
				<-begin
				random := rand.New(rand.NewPCG(3, uint64(caller)))
				for range operationCount {
					in := scoreOperation{random.IntN(len(memberScores{})), random.Int64N(2) * (1 + random.Int64N(1000))}
					op := porcupine.Operation{ClientId: caller, Input: in, Call: int64(time.Since(startedAt))}
					var err error
					if in.amount == 0 {
						op.Output, err = getScore(board, formatMember(in.member))
					} else {
						op.Output, err = addScore(board, formatMember(in.member), in.amount)
					}
					if !assert.NoError(t, err) {
						return
					}
					op.Return = int64(time.Since(startedAt))
					histories[caller] = append(histories[caller], op)
				}
			})
		}
	}
	dropRandomReplies(proxy)
	close(begin)
	goroutines.Wait()
	require.NotZero(t, proxy.DroppedCount())
	require.True(t, porcupine.CheckOperations(scoresModel, slices.Concat(histories[:]...)), "the history is not linearizable")
}

package doctor

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store/redisstore"
)

func parseSpec(t *testing.T, text string) (spec laurel.Spec) {
	require.NoError(t, json.Unmarshal([]byte(text), &spec))
	return spec
}

func TestEstimate_IsWithin25PercentOfMeasuredMemory(t *testing.T) {
	for spec, plan := range map[string]Plan{
		`{}`: {Members: 20_000, MemberBytes: 8},
		`{"op":"set","periods":["all","last2d"]}`: {Members: 7_000, MemberBytes: 36},
		`{"ranks":"dense"}`:                       {Members: 10_000, MemberBytes: 16, DataBytes: 200},
		`{"shards":2,"member_ttl":"1d"}`:          {Members: 10_000, MemberBytes: 16, Scopes: 1},
		// Each member submits once with an id, and twice remember_ids is a day.
		`{"columns":[{"name":"a"},{"name":"b"},{"name":"c"}],"remember_ids":"12h"}`: {Members: 10_000, MemberBytes: 20, IDsPerDay: 10_000},
	} {
		server := redistest.StartSingle(t)
		plan.Spec = parseSpec(t, spec)
		measured := measureMemory(t, server, plan)
		redis, err := redisstore.Inspect(t.Context(), server.URL())
		require.NoError(t, err)
		plan.Node = redis.Nodes[0]
		e, err := plan.Estimate()
		require.NoError(t, err)
		ratio := float64(e.OpenBytes+e.IDBytes) / measured
		t.Logf("%s on %s: %.2f of %.0f bytes per member", spec, e.For, ratio, measured/float64(plan.Members))
		require.InDelta(t, 1, ratio, .25, spec)
	}
}

// measureMemory returns the Redis memory that plan's board uses, excluding the change log, whose size is bounded.
func measureMemory(t *testing.T, server *redistest.Server, plan Plan) float64 {
	st, err := redisstore.Open(t.Context(), server.URL())
	require.NoError(t, err)
	db, err := laurel.Open(t.Context(), st, laurel.Config{Manual: true})
	require.NoError(t, err)
	board, err := db.EnsureBoard(t.Context(), "board", plan.Spec)
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 2))
	for n := 0; n < plan.Members; {
		var batch []laurel.Submission
		for ; len(batch) < 1000; n++ {
			batch = append(batch, newSubmission(plan, n, random))
		}
		outcomes, err := board.SubmitBatch(t.Context(), batch)
		require.NoError(t, err)
		require.NoError(t, outcomes[0].Err)
	}
	require.NoError(t, db.Close())
	logs, err := server.MustRun("KEYS", "*}:log").AsStrSlice()
	require.NoError(t, err)
	server.MustRun(append([]string{"DEL"}, logs...)...)
	testutil.WaitUntil(t, "Laurel's connections are closed", func() bool {
		return server.ReadInfoField("connected_clients") == "1" && server.ReadInfoField("lazyfree_pending_objects") == "0"
	})
	getUsedBytes := func() float64 {
		bytes, err := strconv.ParseFloat(server.ReadInfoField("used_memory"), 64)
		require.NoError(t, err)
		return bytes
	}
	usedBeforeFlush := getUsedBytes()
	server.MustRun("FLUSHALL", "SYNC")
	return usedBeforeFlush - getUsedBytes()
}

func newSubmission(plan Plan, n int, random *rand.Rand) laurel.Submission {
	s := laurel.Submission{Member: fmt.Sprintf("%0*d", plan.MemberBytes, n)}
	if len(plan.Spec.Columns) == 0 {
		s.Score = laurel.Int(random.Int64N(1e9))
	} else {
		s.Values = map[string]laurel.Number{}
	}
	for _, column := range plan.Spec.Columns {
		s.Values[column.Name] = laurel.Int(random.Int64N(1e9))
	}
	if plan.DataBytes > 0 {
		s.Data = jsontext.Value(`{"a":"` + strings.Repeat("x", plan.DataBytes-8) + `"}`)
	}
	if plan.Scopes > 0 {
		s.Scopes = []string{strconv.Itoa(n % 2)}
	}
	if plan.IDsPerDay > 0 {
		s.ID = "first"
	}
	return s
}

func TestCountLivePeriods_IncludesEndedPeriodsUntilKeepElapses(t *testing.T) {
	for text, expected := range map[string][2]float64{
		`{}`: {1, 0}, `{"periods":["week","all"]}`: {2, 1}, `{"periods":["day"]}`: {1, 2}, `{"periods":["hour"],"keep":"2h"}`: {1, 3},
		`{"periods":["last7d"]}`: {7, 2}, `{"periods":["every14d"],"opens":"2026-03-02T00:00:00Z","keep":"20d"}`: {1, 2},
	} {
		spec, err := parseSpec(t, text).Complete()
		require.NoError(t, err)
		open, retained := countLivePeriods(spec)
		require.Equal(t, expected, [2]float64{float64(open), retained}, text)
	}
}

package modeltest

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

// Run tests one random board for each seed below seedCount. It writes through writer and reads through reader,
// which may be the same DB.
func Run(t *testing.T, writer, reader *laurel.DB, seedCount int) {
	for seed := range seedCount {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := &runner{t: t, ctx: t.Context(), rand: rand.New(rand.NewPCG(uint64(seed), 1))}
			spec, err := r.randomSpec(seed).Complete()
			require.NoError(r.t, err)
			t.Logf("spec: %s", r.marshalJSON(spec))
			r.model, r.memberCount = newModel(spec), pickRandom(r, 6, 40, 400)
			name := fmt.Sprint("model-", seed)
			r.writer, err = writer.EnsureBoard(r.ctx, name, spec)
			require.NoError(r.t, err)
			r.reader, err = reader.Board(r.ctx, name)
			require.NoError(r.t, err)
			r.runOperations()
		})
	}
}

// runner applies random operations to one board and to its model, and compares the results.
type runner struct {
	t              *testing.T
	ctx            context.Context
	rand           *rand.Rand
	model          *model
	memberCount    int
	writer, reader *laurel.Board
	submitted      []laurel.Submission
}

var firstDay = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

func pickRandom[T any](r *runner, choices ...T) T { return choices[r.rand.IntN(len(choices))] }

func (r *runner) marshalJSON(v any) []byte {
	data, err := json.Marshal(v, json.Deterministic(true))
	require.NoError(r.t, err)
	return data
}

// randomSpec derives the operator and the rank style from seed, so that nine seeds cover every combination.
func (r *runner) randomSpec(seed int) laurel.Spec {
	ops, orders := []laurel.Op{laurel.Best, laurel.Add, laurel.Set}, []laurel.Order{laurel.Desc, laurel.Asc}
	spec := laurel.Spec{
		Op:         ops[seed%3],
		Ranks:      []laurel.Ranks{laurel.Unique, laurel.Shared, laurel.Dense}[seed/3%3],
		Order:      pickRandom(r, orders...),
		Ties:       pickRandom(r, laurel.Earliest, laurel.Latest),
		Periods:    pickRandom(r, []string{"all"}, []string{"all", "day"}, []string{"day", "all"}),
		Overall:    new(r.rand.IntN(4) > 0),
		CloseAfter: laurel.Never,
	}
	if spec.Ranks != laurel.Dense {
		spec.Shards = []int{1, 3, 1, 7}[seed%4]
	}
	for _, name := range pickRandom(r, nil, []string{"a", "b"}, []string{"a", "b", "c"}) {
		column := laurel.Column{Name: name, Order: pickRandom(r, orders...)}
		if spec.Op != laurel.Best {
			column.Op = pickRandom(r, spec.Op, pickRandom(r, ops...))
		}
		spec.Columns, spec.Formula = append(spec.Columns, column), pickRandom(r, "", "", "a*2 - b")
	}
	return spec
}

func (r *runner) runOperations() {
	r.checkSubmitBatch(2 * r.memberCount)
	for range 60 {
		pickRandom(r, r.checkSubmit, r.checkSubmit, r.checkSubmit, func() { r.checkSubmitBatch(12) }, r.checkRemove, r.checkSetData)()
		id := r.randomRankingID()
		r.checkRandomRead(r.reader.Period(id.period).Scope(id.scope), r.model.sortEntries(id))
	}
	for id := range r.model.rankings {
		r.checkCursors(r.reader.Period(id.period).Scope(id.scope), r.model.sortEntries(id))
	}
	r.checkRankings()
}

func (r *runner) checkRandomRead(view laurel.View, ranking []entry) {
	pickRandom(r, r.checkPage, r.checkPage, r.checkAround, r.checkMember, r.checkAmong, r.checkRankOf, r.checkStats)(view, ranking)
}

func (r *runner) randomMember() string { return MemberName(r.rand.IntN(r.memberCount)) }

func (r *runner) randomNumber() laurel.Number { return laurel.Int(r.rand.Int64N(9) - 3) }

func (r *runner) randomRankingID() rankingID {
	id := rankingID{pickRandom(r, r.model.spec.Periods...), pickRandom(r, "", "", "jp")}
	if id.period == "day" {
		id.period = PeriodID(id.period, firstDay.AddDate(0, 0, r.rand.IntN(2)))
	}
	return id
}

func (r *runner) randomSubmission() laurel.Submission {
	if len(r.submitted) > 0 && r.rand.IntN(10) == 0 {
		return pickRandom(r, r.submitted...)
	}
	s := laurel.Submission{
		Member:       r.randomMember(),
		Time:         firstDay.Add(time.Duration(r.rand.IntN(12)) * 4 * time.Hour),
		Scopes:       pickRandom(r, nil, nil, []string{"jp"}, []string{"fr", "jp"}),
		ID:           pickRandom(r, "", "", fmt.Sprint("id", r.rand.IntN(8))),
		Data:         pickRandom(r, nil, nil, r.marshalJSON(map[string]int{"n": r.rand.IntN(1000)})),
		PreviousRank: true,
	}
	if len(r.model.spec.Columns) == 0 {
		s.Score = r.randomNumber()
	} else {
		s.Values = map[string]laurel.Number{}
		for i, c := range r.model.columns {
			if i == 0 || r.model.spec.Op == laurel.Best || r.rand.IntN(5) > 0 {
				s.Values[c.Name] = r.randomNumber()
			}
		}
	}
	r.submitted = append(r.submitted, s)
	return s
}

func (r *runner) checkSubmit() {
	s := r.randomSubmission()
	id := r.model.resolveTargets(s)[0]
	old, existed := r.model.findEntry(id, s.Member)
	status, expectedErr := r.model.applySubmission(s)
	result, err := r.writer.Submit(r.ctx, s)
	require.ErrorIs(r.t, err, expectedErr, "submit %s", r.marshalJSON(s))
	if err != nil {
		return
	}
	description, ranking := "submit "+string(r.marshalJSON(s)), r.model.sortEntries(id)
	require.Equal(r.t, status, result.Status, description)
	if e, ok := r.model.findEntry(id, s.Member); ok {
		require.Equal(r.t, r.model.formatExpected(ranking, e), formatActual(result.Entry), description)
	}
	if status == laurel.Duplicate {
		old, existed = r.model.previousByID[[2]string{s.Member, s.ID}]
	}
	var previous *laurel.Previous
	if existed {
		previous = &laurel.Previous{Score: laurel.Int(r.model.computeScore(old)), Rank: r.model.computeRank(ranking, old)}
	}
	require.Equal(r.t, previous, result.Previous, description+": previous")
}

func (r *runner) checkSubmitBatch(size int) {
	batch := make([]laurel.Submission, size)
	for i := range batch {
		batch[i] = r.randomSubmission()
	}
	outcomes, err := r.writer.SubmitBatch(r.ctx, batch)
	require.NoError(r.t, err)
	for i, s := range batch {
		expectedStatus, expectedErr := r.model.applySubmission(s)
		description := "batch item " + string(r.marshalJSON(s))
		require.ErrorIs(r.t, outcomes[i].Err, expectedErr, description)
		require.Equal(r.t, expectedStatus, outcomes[i].Status, description)
	}
}

func (r *runner) checkRemove() {
	member := r.randomMember()
	if r.rand.IntN(2) == 0 {
		id := r.randomRankingID()
		require.NoError(r.t, r.writer.Period(id.period).Scope(id.scope).Remove(r.ctx, member))
		r.model.removeEntry(id, member)
		return
	}
	require.NoError(r.t, r.writer.Remove(r.ctx, member))
	for id := range r.model.rankings {
		r.model.removeEntry(id, member)
	}
}

func (r *runner) checkSetData() {
	member, data, expectedErr := r.randomMember(), pickRandom(r, "", `{"patched":true}`), error(laurel.ErrMemberNotFound)
	for id := range r.model.rankings {
		if e, ok := r.model.findEntry(id, member); ok {
			e.data, expectedErr = data, nil
			r.model.putEntry(id, e)
		}
	}
	require.ErrorIs(r.t, r.writer.SetData(r.ctx, member, []byte(data)), expectedErr, "set data of %s", member)
}

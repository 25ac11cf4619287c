package importer

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/write"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// importCheck is the check of an import, before anything is written.
type importCheck struct {
	*Service
	// board has no handle. If boardIsNew, it is not in the store either.
	board      *board.Compiled
	boardIsNew bool
	request    *laureltype.Import
	report     *laureltype.ImportReport
}

func (c *importCheck) run(ctx context.Context) error {
	if c.request.DryRun {
		c.report.Created = c.boardIsNew
		return c.runDry(ctx, true)
	}
	risk, err := c.validateRows(ctx)
	if err != nil || c.request.SkipBad {
		return err
	}
	mayExceedScopes, err := c.mayExceedScopeLimit(ctx, risk)
	if err != nil {
		return err
	}
	if mayFail, err := c.mayFailOnBoardState(ctx, risk); err != nil || !mayFail && !mayExceedScopes {
		return err
	}
	c.report.Rows = 0
	// Which row reaches the cap on scopes depends on their order.
	return c.runDry(ctx, mayExceedScopes)
}

// runDry runs the import against a dryRunStore. With inOrder, each shard applies its rows in the file's order.
func (c *importCheck) runDry(ctx context.Context, inOrder bool) error {
	overlay := newDryRunStore(c.board, c.boardIsNew, clock.ToTime(c.board.Now()))
	targets := make([]commit.Target, c.board.ShardCount())
	for i, shard := range c.board.Shards.Names {
		targets[i] = commit.Target{Store: overlay, Shard: shard, OnVersionMismatch: func(context.Context, uint64, *store.VersionError) error {
			return laureltype.ErrSpecConflict.Errorf("board %q was changed during the check; run the import again", c.board.Name)
		}}
	}
	run := c.newRun(c.request, c.report)
	if err := run.start(ctx, c.board, targets, inOrder); err != nil {
		return err
	}
	if err := run.writeAll(ctx); err != nil {
		return err
	}
	if run.firstBadRow != nil && !c.request.SkipBad {
		return run.firstBadRow
	}
	return nil
}

// validateRows checks each row by itself. With SkipBad it only reads them, because writing lists the bad ones.
func (c *importCheck) validateRows(ctx context.Context) (*importRisk, error) {
	var op write.SubmitOp
	var now int64
	planner := rowPlanner{writes: c.deps.Writes}
	risk := &importRisk{dependsOnState: c.board.Definition.HasBans, summedRankings: map[string]*board.Ranking{}, scopes: map[string]bool{}}
	for row, err := range c.request.Rows {
		if err == nil && c.report.Rows%rowsPerBatch == 0 {
			err, now = ctx.Err(), c.board.Now()
		}
		if err != nil {
			return nil, convertReadError(err)
		}
		c.report.Rows++
		if c.request.SkipBad {
			continue
		}
		if err := planner.planRow(&op, c.board, row, now, now); err != nil {
			return nil, recordBadRow(c.request, c.report, row.Line, err)
		}
		risk.addRow(&op, c.deps.MaxScopes)
	}
	return risk, nil
}

// importRisk summarizes, cheaply, whether a row could be refused because of what the board holds by then.
type importRisk struct {
	// dependsOnState is set if the board has bans or a computed score, or if a row has an id or omits a best column.
	dependsOnState bool
	// sumMagnitude is an upper bound on how far the rows move any sum.
	sumMagnitude float64
	// summedRankings has the rankings with such sums, by table name. lastRanking was added last.
	summedRankings map[string]*board.Ranking
	lastRanking    *board.Ranking
	// scopes has the rows' scopes, up to one more than the cap.
	scopes map[string]bool
}

func (r *importRisk) addRow(op *write.SubmitOp, maxScopes int) {
	b := op.Board
	r.dependsOnState = r.dependsOnState || op.HasIdempotencyKey() || b.ColumnOffset > 0
	for i := range b.Columns {
		if column := &b.Columns[i]; column.Op == laureltype.Best && !op.ColumnValues.Has(i) {
			r.dependsOnState = true
		} else if column.Op == laureltype.Add {
			r.sumMagnitude += math.Abs(float64(op.ColumnValues.Units[i]))
		}
	}
	for ranking := range op.TargetRankings {
		if ranking != r.lastRanking && r.sumMagnitude > 0 {
			r.summedRankings[ranking.Table.Name], r.lastRanking = ranking, ranking
		}
	}
	for _, scope := range op.Scopes {
		if !r.scopes[scope] && len(r.scopes) <= maxScopes {
			r.scopes[strings.Clone(scope)] = true
		}
	}
}

// mayExceedScopeLimit reports whether the rows would exceed the cap on scopes if all of theirs were new.
func (c *importCheck) mayExceedScopeLimit(ctx context.Context, risk *importRisk) (bool, error) {
	remaining := c.deps.MaxScopes - len(risk.scopes)
	if c.boardIsNew || len(risk.scopes) == 0 {
		return remaining < 0, nil
	}
	for shard := range c.board.ShardCount() {
		if openCount, err := rank.CountRows(ctx, c.board.ShardReader(shard), schema.OpenScopesTable); err != nil || openCount > remaining {
			return true, err
		}
	}
	return false, nil
}

// maxSafeSum is so far inside the range of an int64 that the sum of two, plus a float's rounding error, fits.
const maxSafeSum = 1 << 61

func (c *importCheck) mayFailOnBoardState(ctx context.Context, risk *importRisk) (bool, error) {
	if mayFail := risk.dependsOnState || risk.sumMagnitude > maxSafeSum; mayFail || c.boardIsNew {
		return mayFail, nil
	}
	for _, ranking := range risk.summedRankings {
		if isLarge, err := mayHoldLargeSum(ctx, c.board, ranking); err != nil || isLarge {
			return isLarge, err
		}
	}
	return false, nil
}

// mayHoldLargeSum reads the first and the last entry of ranking, which bound its first number but no other.
func mayHoldLargeSum(ctx context.Context, b *board.Compiled, ranking *board.Ranking) (bool, error) {
	reader := b.NewReader(ranking)
	defer reader.Release()
	reader.SkipMarkers = true
	call := &reader.Call
	call.AddQuery(store.Query{Table: &ranking.Table, Seek: store.SeekStart, Count: 1})
	call.AddQuery(store.Query{Table: &ranking.Table, Seek: store.SeekEnd, From: -1, Count: 1})
	if err := reader.Read(ctx, call); err != nil {
		return false, err
	}
	return slices.ContainsFunc(slices.Concat(call.Windows[0].Rows, call.Windows[1].Rows), func(row store.Row) bool {
		return len(b.Columns) > 1 || math.Abs(float64(b.Layout.Number(row.Value, 0))) > maxSafeSum
	}), nil
}

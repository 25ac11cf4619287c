package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/key"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/internal/write"
	"github.com/laurel/laurel/laureltype"
)

var errPeriodRequired = laureltype.Invalidf("period", "this board has calendar periods, so a row's period must be specified; specify one in the call, or add a period column to the rows")

func convertSourceError(err error) error {
	if apierror.HasCode(err) || errors.Is(err, context.Canceled) {
		return err
	}
	return laureltype.ErrUnavailable.Wrap(fmt.Errorf("the source failed: %w", err))
}

// sourceRequest is a query of a source, with what is needed to convert its rows.
type sourceRequest struct {
	laureltype.SourceQuery
	*Service
	board *board.Compiled
	// defaultRanking is that of rows that name none. It is nil if the board has calendar periods and the call specified none.
	defaultRanking *board.Ranking
	// isExplicit means that the call specified the period or the scope of defaultRanking.
	isExplicit bool
	// selectedKeyPrefix starts the keys of the rankings of the period that the call specified, if any.
	selectedKeyPrefix string
}

func (s *Service) newSourceRequest(b *board.Compiled, view *board.View, pageSize int) (*sourceRequest, error) {
	ranking, err := view.Resolve(b)
	if err != nil {
		return nil, err
	}
	request := &sourceRequest{
		SourceQuery: laureltype.SourceQuery{Board: b.Name, Spec: board.WithoutSecret(b.Spec), Scope: view.Scope, PageSize: pageSize},
		Service:     s,
		board:       b,
	}
	if view.SpecifiesPeriod() || slices.Equal(b.Spec.Periods, []string{"all"}) {
		request.defaultRanking, request.Period = ranking, b.DescribePeriod(ranking)
		request.isExplicit = view.SpecifiesPeriod() || view.Scope != ""
	}
	if view.SpecifiesPeriod() {
		request.selectedKeyPrefix = schema.RankingKey(ranking.Period.ID, "")
	}
	return request, nil
}

// reserveTimestamps reserves a timestamp for each of rows, so that the source's order breaks ties between rows without a time.
func (r *sourceRequest) reserveTimestamps(rows []laureltype.SourceRow) (first int64) {
	return r.deps.Clock.ReserveTimestamps(r.deps.Clock.NowMicros(), len(rows))
}

// convertRows converts a page of rows, and skips those of other boards.
func (r *sourceRequest) convertRows(rows []laureltype.SourceRow, firstTimestamp int64) []ExpectedEntry {
	page, rankingCache, now := make([]ExpectedEntry, 0, len(rows)), map[[2]string]*board.Ranking{}, r.board.Now()
	arena := make([]byte, 0, len(rows)*r.board.Layout.FixedLen())
	for i := range rows {
		row := &rows[i]
		if row.Board != "" && row.Board != r.board.Name {
			continue
		}
		entry := ExpectedEntry{Member: row.Member, omitsTime: row.Time.IsZero(), omitsData: row.Data == nil, specifiesScope: row.Scope != nil}
		entry.ranking, entry.err = r.resolveRanking(row, rankingCache)
		if entry.err = cmp.Or(row.Err, entry.err); entry.err == nil {
			start := len(arena)
			arena, entry.err = r.appendEntry(arena, row, now, firstTimestamp+int64(i))
			entry.value = slices.Clip(arena[start:])
		}
		page = append(page, entry)
	}
	return page
}

// resolveRanking returns the ranking of row. cache maps a period's id and a scope to their ranking.
func (r *sourceRequest) resolveRanking(row *laureltype.SourceRow, cache map[[2]string]*board.Ranking) (*board.Ranking, error) {
	if row.Period == "" && r.defaultRanking == nil {
		return nil, errPeriodRequired
	}
	if row.Period == "" && row.Scope == nil {
		return r.defaultRanking, nil
	}
	periodID, scope := cmp.Or(row.Period, r.Period.ID), *cmp.Or(row.Scope, &r.Scope)
	cacheKey := [2]string{periodID, scope}
	if cache[cacheKey] == nil {
		p, err := r.board.ParsePeriod(periodID)
		if err == nil && scope != "" {
			err = validate.Scope("scope", scope)
		}
		if err != nil {
			return nil, err
		}
		cache[cacheKey] = r.board.NewRanking(p, scope)
	}
	return cache[cacheKey], nil
}

// appendEntry validates row, and appends to dst the entry that it would give a new member.
func (r *sourceRequest) appendEntry(dst []byte, row *laureltype.SourceRow, now, timestamp int64) ([]byte, error) {
	var submission write.ValidatedSubmission
	err := submission.Init(&laureltype.Submission{Member: row.Member, Score: row.Score, Values: row.Values, Time: row.Time, Data: row.Data}, now, timestamp, r.deps.MaxNesting)
	if err != nil {
		return dst, err
	}
	var unitsBuffer [1]int64
	values, err := submission.ToColumnValues(r.board, unitsBuffer[:])
	if err != nil {
		return dst, err
	}
	entry := key.Entry{Time: submission.Time, LastSet: math.MinInt64, Data: submission.Data}
	copy(entry.Numbers[r.board.ColumnOffset:], values.Units)
	if submission.HasTime {
		entry.LastSet = submission.Time
	}
	if err := r.board.ComputeScore(&entry.Numbers); err != nil {
		return dst, err
	}
	return r.board.Layout.Append(dst, &entry), nil
}

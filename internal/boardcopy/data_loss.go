package boardcopy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/period"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// checkDataLoss refuses, unless it is forced, a copy in place that omits a column or a period kind with entries,
// and any copy whose spec would need force as a change.
func (j *copyJob) checkDataLoss(ctx context.Context, source *schema.CatalogEntry) (err error) {
	if j.options.Force {
		return nil
	}
	var c converter
	if c.source, err = j.sourceDB.Catalog.Compile(source); err != nil {
		return err
	}
	riskErr := c.source.CheckDataRisks(ctx, &j.definition.Spec, !j.inPlace)
	if !j.inPlace {
		return riskErr
	}
	if c.destination, err = j.sourceDB.Catalog.Compile(&schema.CatalogEntry{BoardDefinition: j.definition}); err != nil {
		return err
	}
	lostColumns, err := c.describeLostColumns(ctx)
	if err != nil {
		return err
	}
	lostKinds, err := c.describeLostKinds(ctx)
	if losses := append(lostColumns, lostKinds...); err == nil && len(losses) > 0 {
		err = laureltype.Invalidf("force", "the copy would replace board %q and permanently lose %s; "+
			"keep them in the spec, use another name for the copy, or pass force", source.Name, strings.Join(losses, " and "))
	}
	if lossErr, ok := errors.AsType[*laureltype.Error](err); ok && riskErr != nil {
		return &laureltype.Error{Code: lossErr.Code, Field: lossErr.Field, Detail: lossErr.Detail + "; also " + riskErr.Error()}
	}
	return cmp.Or(err, riskErr)
}

func (c *converter) describeLostColumns(ctx context.Context) (losses []string, err error) {
	copiedNumbers := map[int]bool{}
	for i := range c.destination.Columns {
		copiedNumbers[c.findSourceNumber(i)] = true
	}
	for i, column := range c.source.Columns {
		if !copiedNumbers[c.source.ColumnOffset+i] {
			losses = append(losses, "the numbers of column "+strconv.Quote(column.Name))
		}
	}
	if len(losses) > 0 {
		if hasEntries, err := c.source.HasEntries(ctx); !hasEntries {
			return nil, err
		}
	}
	return losses, nil
}

// describeLostKinds describes the omitted period kinds that have entries, hidden entries or held submits.
func (c *converter) describeLostKinds(ctx context.Context) (losses []string, err error) {
	source, lostKinds := c.source, map[period.Kind]bool{}
	listOmitted := func(keys ...string) []*board.Ranking {
		return slices.DeleteFunc(source.ParseRankingKeys(keys), c.isCopied)
	}
	markLost := func(keys ...string) {
		for _, ranking := range listOmitted(keys...) {
			lostKinds[ranking.Period.Kind] = true
		}
	}
	for keys, err := range source.StateKeyPages(ctx, "", "") {
		if err != nil {
			return nil, err
		}
		for _, ranking := range listOmitted(keys...) {
			if lostKinds[ranking.Period.Kind] || ranking.IsAssignments() {
				continue
			}
			if hasRows, err := hasAnyRow(ctx, source, ranking); err != nil {
				return nil, err
			} else if hasRows {
				markLost(ranking.Key())
			}
		}
	}
	err = rank.Walk(ctx, source.Shards.Read, schema.HiddenEntriesTable, nil, func(row store.Row) error {
		_, rankingKey := schema.SplitHiddenEntryKey(row.Key)
		markLost(rankingKey)
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = rank.Walk(ctx, source.Shards.Read, schema.ReviewsTable, nil, func(row store.Row) error {
		review, err := schema.DecodeReview(row.Value)
		if review.Action == laureltype.Hold {
			markLost(review.RankingKeys...)
		}
		return err
	})
	for kind := range lostKinds {
		losses = append(losses, "the rankings of period "+strconv.Quote(kind.String()))
	}
	slices.Sort(losses)
	return losses, err
}

// hasAnyRow reports whether ranking has an entry. Unlike a count, it includes those hidden in the archive.
func hasAnyRow(ctx context.Context, b *board.Compiled, ranking *board.Ranking) (bool, error) {
	err := b.ScanEntries(ctx, ranking, func(rows []store.StoredRow) error {
		if len(rows) > 0 {
			return rank.ErrStop
		}
		return nil
	})
	if errors.Is(err, rank.ErrStop) {
		return true, nil
	}
	return false, err
}

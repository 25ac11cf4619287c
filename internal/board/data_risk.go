package board

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/laurel/laurel/laureltype"
)

// specRisk is a change to a field of a spec that deletes or misstates data.
type specRisk struct {
	field, consequence string
	// affects selects the rankings at stake.
	affects func(*Ranking) bool
}

// CheckDataRisks returns ErrSpecConflict if replacing the board's spec with next would delete or misstate entries.
// With keepsOriginal, the board stays as it is and next belongs to a copy, so that a deletion loses nothing.
func (b *Compiled) CheckDataRisks(ctx context.Context, next *laureltype.Spec, keepsOriginal bool) error {
	var risks []specRisk
	if !keepsOriginal {
		risks = b.listDeletionRisks(next)
	}
	incompleteKinds, err := b.PlanAddedKinds(ctx, next)
	if err != nil {
		return err
	}
	for _, kind := range next.Periods {
		if incomplete, isAdded := incompleteKinds[kind]; isAdded && incomplete.RollupFrom == "" {
			consequence := fmt.Sprintf("the current period of %q cannot be computed, and would lack the earlier submits to", kind)
			risks = append(risks, specRisk{"periods", consequence, func(*Ranking) bool { return true }})
		}
	}
	var field string
	var consequences []string
	for _, risk := range risks {
		description, err := b.describeRankings(ctx, risk.affects)
		if err != nil {
			return err
		}
		if description != "" {
			field = cmp.Or(field, risk.field)
			consequences = append(consequences, fmt.Sprintf("%s: %s %s of board %q", risk.field, risk.consequence, description, b.Name))
		}
	}
	if field == "" {
		return nil
	}
	return &laureltype.Error{Code: laureltype.ErrSpecConflict.Code, Field: field, Detail: strings.Join(append(consequences, laureltype.ForceHint), "; ")}
}

func (b *Compiled) listDeletionRisks(next *laureltype.Spec) (risks []specRisk) {
	now, isAny := b.Now(), func(*Ranking) bool { return true }
	isOpen := func(ranking *Ranking) bool { return now < ranking.ClosesAt }
	if parseValidDuration(next.DeleteAfter) < b.DeleteAfter {
		risks = append(risks, specRisk{"delete_after", fmt.Sprintf("%s after they close, this would permanently delete", next.DeleteAfter), isAny})
	}
	if parseValidDuration(next.MemberTTL) < b.MemberTTL {
		risks = append(risks, specRisk{"member_ttl", fmt.Sprintf("this would remove each member who is inactive for %s from", next.MemberTTL), isAny})
	}
	if closes := next.Closes; !closes.IsZero() && closes.UnixMicro() < min(now, b.Closes) {
		risks = append(risks, specRisk{"closes", "is in the past, and would close", func(ranking *Ranking) bool {
			return isOpen(ranking) || b.DeleteAfter != laureltype.Forever && ranking.Period.End > closes.UnixMicro()
		}})
	}
	return risks
}

// describeRankings names the first rankings that have entries and that include accepts, and counts them all.
// It returns "" if there is none.
func (b *Compiled) describeRankings(ctx context.Context, include func(*Ranking) bool) (string, error) {
	const maxNames = 3
	var names []string
	var rankingCount, entryCount int
	for keys, err := range b.StateKeyPages(ctx, "", "") {
		if err != nil {
			return "", err
		}
		keys = slices.DeleteFunc(keys, func(key string) bool {
			ranking := b.ParseRankingKey(key)
			return ranking == nil || !include(ranking)
		})
		rankings, err := b.DescribeNonEmptyRankings(ctx, keys)
		if err != nil {
			return "", err
		}
		for _, ranking := range rankings {
			if rankingCount, entryCount = rankingCount+1, entryCount+ranking.Total; rankingCount <= maxNames {
				names = append(names, strings.TrimSuffix(ranking.Period.ID+"/"+ranking.Scope, "/"))
			} else if rankingCount == maxNames+1 {
				names = append(names, "...")
			}
		}
	}
	if rankingCount == 0 {
		return "", nil
	}
	return fmt.Sprintf("%s (rankings: %d, entries: %d)", strings.Join(names, ", "), rankingCount, entryCount), nil
}

package board

import (
	"context"
	"slices"
	"time"

	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/period"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
)

// View selects a ranking of a board. A view of a period kind selects a different ranking as time passes.
// It is comparable.
type View struct {
	Handle *Handle
	// Period is a period's id, a period kind, or "" for the board's first kind.
	Period string
	Scope  string
	// At, unless zero, replaces the current time. Ago then goes back that many periods.
	At  time.Time
	Ago int
	// HasAgo means that Ago was specified, even as 0.
	HasAgo bool
	// WithProfiles adds profiles to the entries that are read.
	WithProfiles bool
}

// SpecifiesPeriod reports whether the view has any period selector.
func (v *View) SpecifiesPeriod() bool { return v.Period != "" || v.HasAgo || !v.At.IsZero() }

// PinToPeriod returns the view of the same scope in the period with periodID.
func (v *View) PinToPeriod(periodID string) View {
	return View{Handle: v.Handle, Period: periodID, Scope: v.Scope, WithProfiles: v.WithProfiles}
}

// Resolve returns the ranking that the view selects now in b.
func (v *View) Resolve(b *Compiled) (*Ranking, error) {
	if v.Scope != "" {
		if err := validate.Scope("scope", v.Scope); err != nil {
			return nil, err
		}
	}
	kindIndex := 0
	if v.Period != "" {
		kindIndex = slices.Index(b.Spec.Periods, v.Period)
	}
	if kindIndex >= 0 && v.Ago == 0 && v.At.IsZero() {
		return b.WithScope(b.CurrentRanking(kindIndex), v.Scope), nil
	}
	p, err := v.resolveBasePeriod(b, kindIndex)
	if err != nil {
		return nil, err
	}
	if v.Ago < 0 {
		return nil, laureltype.Invalidf("ago", "is %d; use 0 or more", v.Ago)
	}
	if p, err = b.Calendar.PeriodBefore(p, v.Ago); err != nil {
		return nil, laureltype.Invalidf("ago", "%v", err)
	}
	return b.NewRanking(p, v.Scope), nil
}

// resolveBasePeriod returns the period that Ago counts from. kindIndex is -1 if Period is not a kind.
func (v *View) resolveBasePeriod(b *Compiled, kindIndex int) (period.Period, error) {
	if kindIndex < 0 {
		p, err := b.ParsePeriod(v.Period)
		if err == nil && !v.At.IsZero() {
			err = laureltype.Invalidf("at", "selects a period of a kind, and %q is already one period; use its kind, %s, or omit at", v.Period, p.Kind)
		}
		return p, err
	}
	if err := laureltype.ValidateTime("at", v.At); err != nil {
		return period.Period{}, err
	}
	if !v.At.IsZero() && b.Kinds[kindIndex].Unit == period.All {
		return period.Period{}, laureltype.Invalidf("at", `the period "all" has only its current ranks, not those of a past time; use another kind, such as day, or omit at`)
	}
	return b.Calendar.PeriodAt(b.Kinds[kindIndex], clock.ToMicrosOr(v.At, b.Now())), nil
}

// Read calls read with a reader of the view's ranking, inside Handle.Run. The reader may be as stale as the Config allows.
func (v *View) Read(ctx context.Context, read func(*Reader) error) error {
	return v.Handle.Run(ctx, func(b *Compiled) error {
		ranking, err := v.Resolve(b)
		if err != nil {
			return err
		}
		reader := b.newReader(ranking, &b.QueryShards)
		defer reader.Release()
		return read(reader)
	})
}

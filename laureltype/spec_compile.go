package laureltype

import (
	"errors"
	"slices"

	"github.com/laurel/laurel/internal/formula"
	"github.com/laurel/laurel/internal/period"
)

// CompiledSpec holds the parts of a Spec that the engine uses in parsed form.
type CompiledSpec struct {
	// Formula is nil if the spec has none.
	Formula  *formula.Formula
	Calendar *period.Calendar
	// Kinds are the parsed Spec.Periods, in the same order.
	Kinds []period.Kind
	// ScoreDecimals is the number of decimal places of an entry's score.
	ScoreDecimals int
	Tiers         []CompiledTier
	// Guards is nil if the spec has none.
	Guards *CompiledGuards
}

// CompileSpec compiles a spec that Spec.Complete has returned. The result shares spec.Guards.
func CompileSpec(spec *Spec) (CompiledSpec, error) {
	compiled := CompiledSpec{ScoreDecimals: spec.getScoreDecimals()}
	var err error
	if compiled.Formula, err = spec.compileFormula(); err != nil {
		return CompiledSpec{}, err
	}
	if compiled.Calendar, compiled.Kinds, err = spec.compileCalendar(); err != nil {
		return CompiledSpec{}, err
	}
	if compiled.Tiers, err = spec.compileTiers(); err != nil {
		return CompiledSpec{}, err
	}
	if compiled.Guards, err = spec.compileGuards(); err != nil {
		return CompiledSpec{}, err
	}
	return compiled, nil
}

// hasDerivedScore reports whether a formula or a scorer computes the score.
func (s *Spec) hasDerivedScore() bool { return s.Formula != "" || s.Scorer != "" }

// getScoreDecimals returns the number of decimal places of an entry's score.
func (s *Spec) getScoreDecimals() int {
	if len(s.Columns) == 0 || s.hasDerivedScore() {
		return s.Decimals
	}
	return *s.Columns[0].Decimals
}

// compileFormula returns nil if the spec has no formula.
func (s *Spec) compileFormula() (*formula.Formula, error) {
	if s.Formula == "" {
		return nil, nil
	}
	columns := make([]formula.Column, len(s.Columns))
	for i, column := range s.Columns {
		columns[i] = formula.Column{Name: column.Name, Decimals: *column.Decimals}
	}
	compiled, err := formula.Compile(s.Formula, columns, s.Decimals)
	if err != nil {
		return nil, Invalidf("formula", "%v", err)
	}
	return compiled, nil
}

func (s *Spec) compileCalendar() (*period.Calendar, []period.Kind, error) {
	var kinds []period.Kind
	periodsPerSubmit := 0
	for _, name := range s.Periods {
		kind, err := period.ParseKind(name)
		switch {
		case err != nil:
			return nil, nil, Invalidf("periods", "%v", err)
		case slices.Contains(kinds, kind):
			return nil, nil, Invalidf("periods", "%s is a duplicate; list each kind once", name)
		case kind.Unit == period.Season && s.Opens.IsZero():
			return nil, nil, Invalidf("opens", "is missing, and the seasons of %s start on that day; specify it", name)
		case kind.Unit == period.Rolling:
			periodsPerSubmit += kind.Days
		default:
			periodsPerSubmit++
		}
		if periodsPerSubmit > MaxRankings {
			return nil, nil, Invalidf("periods", "a submit would write to more than %d periods; list fewer", MaxRankings)
		}
		kinds = append(kinds, kind)
	}
	calendar, err := period.New(period.Settings{Timezone: s.Timezone, ResetAt: s.ResetAt, WeekStart: s.WeekStart, Opens: s.Opens})
	if settingErr, ok := errors.AsType[*period.SettingError](err); ok {
		err = Invalidf(settingErr.Field, "%s", settingErr.Problem)
	}
	return calendar, kinds, err
}

package laureltype

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Complete validates the spec and returns it with every default filled in, as a board would store it.
func (s Spec) Complete() (Spec, error) {
	s.Columns, s.Periods = slices.Clone(s.Columns), slices.Clone(s.Periods)
	s.Overall = new(s.Overall == nil || *s.Overall)
	s.Shards = cmp.Or(s.Shards, 1)
	// Each step relies on the fields that earlier steps have normalized.
	for _, step := range []func() error{
		s.normalizeScalars, s.normalizeColumns, s.validateScoring, s.normalizeCalendar, s.validateLimits,
		s.normalizeTiers, s.normalizeLeague, s.normalizeGuards, s.normalizePublicFields,
	} {
		if err := step(); err != nil {
			return Spec{}, err
		}
	}
	return s, nil
}

func (s *Spec) normalizeScalars() error {
	return cmp.Or(
		NormalizeChoice("op", &s.Op, Best, Set, Add),
		NormalizeChoice("order", &s.Order, Desc, Asc),
		NormalizeChoice("ties", &s.Ties, Earliest, Latest),
		NormalizeChoice("ranks", &s.Ranks, Unique, Shared, Dense),
		validateDecimals("decimals", s.Decimals),
		normalizeDuration("close_after", &s.CloseAfter, "1h"),
		normalizeDuration("close_idle_scopes", &s.CloseIdleScopes, Never),
		normalizeDuration("keep", &s.Keep, "24h"),
		normalizeDuration("delete_after", &s.DeleteAfter, Never),
		normalizeDuration("remember_ids", &s.RememberIDs, "24h"),
		normalizeDuration("member_ttl", &s.MemberTTL, Never),
	)
}

func validateDecimals(field string, decimals int) error {
	if decimals < 0 || decimals > MaxDecimals {
		return Invalidf(field, "is %d; use 0-%d", decimals, MaxDecimals)
	}
	return nil
}

func (s *Spec) normalizeColumns() error {
	if len(s.Columns) > MaxColumns {
		return Invalidf("columns", "has %d items; specify at most %d", len(s.Columns), MaxColumns)
	}
	for i := range s.Columns {
		column, prefix := &s.Columns[i], fmt.Sprintf("columns[%d].", i)
		column.Decimals = new(*cmp.Or(column.Decimals, &s.Decimals))
		err := cmp.Or(
			ValidateText(prefix+"name", column.Name, maxNameBytes),
			NormalizeChoice(prefix+"order", &column.Order, s.Order, Desc, Asc),
			NormalizeChoice(prefix+"op", &column.Op, s.Op, Best, Set, Add),
			validateDecimals(prefix+"decimals", *column.Decimals),
		)
		switch {
		case err != nil:
			return err
		case s.Op == Best && column.Op != Best:
			return Invalidf(prefix+"op", "a board with op best keeps all columns of a submission together; set the board's op to add or set")
		case s.findColumn(column.Name) < i:
			return Invalidf(prefix+"name", "%q is a duplicate; use a unique name for each column", column.Name)
		}
	}
	return nil
}

// findColumn returns the index of the first column called name, or -1.
func (s *Spec) findColumn(name string) int {
	return slices.IndexFunc(s.Columns, func(column Column) bool { return column.Name == name })
}

func (s *Spec) validateScoring() error {
	switch {
	case s.Formula != "" && s.Scorer != "":
		return Invalidf("scorer", "cannot be combined with formula; remove one of them")
	case s.Formula != "" && len(s.Columns) == 0:
		return Invalidf("formula", "computes the score from columns, and there are none; specify columns")
	case s.Scorer != "" && len(s.Columns) == 0:
		return Invalidf("scorer", "computes the score from columns, and there are none; specify columns")
	case s.Scorer != "":
		return ValidateText("scorer", s.Scorer, maxNameBytes)
	}
	_, err := s.compileFormula()
	return err
}

func (s *Spec) normalizeCalendar() error {
	s.Timezone, s.ResetAt, s.WeekStart = cmp.Or(s.Timezone, "UTC"), cmp.Or(s.ResetAt, "00:00"), cmp.Or(s.WeekStart, "monday")
	s.Opens, s.Closes = s.Opens.UTC().Truncate(time.Microsecond), s.Closes.UTC().Truncate(time.Microsecond)
	if err := cmp.Or(ValidateTime("opens", s.Opens), ValidateTime("closes", s.Closes)); err != nil {
		return err
	}
	if !s.Opens.IsZero() && !s.Closes.IsZero() && !s.Closes.After(s.Opens) {
		return Invalidf("closes", "is not after opens; use a later time")
	}
	if len(s.Periods) == 0 {
		s.Periods = []string{"all"}
	}
	_, _, err := s.compileCalendar()
	return err
}

func (s *Spec) validateLimits() error {
	switch {
	case s.RememberIDs == Never || s.RememberIDs == zeroDuration:
		return Invalidf("remember_ids", "is %s; use a duration such as 24h or 365d", s.RememberIDs)
	case s.CloseIdleScopes == zeroDuration:
		return Invalidf("close_idle_scopes", "is 0s; use a duration such as 30m, or never")
	case s.MemberTTL == zeroDuration:
		return Invalidf("member_ttl", "is 0s; use a duration such as 30d, or never")
	case s.Shards < 1 || s.Shards > maxShards:
		return Invalidf("shards", "is %d; use 1-%d", s.Shards, maxShards)
	case s.Shards > 1 && s.Ranks == Dense:
		return Invalidf("shards", "dense ranks require a single shard; use shared ranks, or one shard")
	}
	return nil
}

func (s *Spec) normalizePublicFields() error {
	if s.PublicFields = slices.Clone(s.PublicFields); len(s.PublicFields) > maxPublicFields {
		return Invalidf("public_fields", "has %d items; specify at most %d", len(s.PublicFields), maxPublicFields)
	}
	for _, name := range s.PublicFields {
		if err := ValidateText("public_fields", name, maxNameBytes); err != nil {
			return err
		}
	}
	return nil
}

package flags

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/laurel/laurel"
)

func (f *Spec) registerCompetitionFlags() {
	flagSet := f.cmd.Flags()
	tiers := flagSet.StringSlice("tier", nil, "a label, as `NAME:CONDITION`, with top=N, top_percent=P or score=S; repeatable, best first")
	f.addEdit("tier", func(s *laurel.Spec) (err error) {
		s.Tiers, err = parseTiers(*tiers)
		return err
	})
	league := func(s *laurel.Spec) *laurel.League {
		s.League = cmp.Or(s.League, &laurel.League{})
		return s.League
	}
	divisions := flagSet.StringSlice("league", nil, "the `divisions` of a league, lowest first")
	f.addEdit("league", func(s *laurel.Spec) error {
		if league(s).Divisions = *divisions; len(*divisions) == 0 {
			s.League = nil
		}
		return nil
	})
	f.bindField("league-size", flagSet.Int("league-size", 0, "the maximum number of members in a league's group"), func(s *laurel.Spec) *int { return &league(s).Size })
	f.bindField("league-promote", flagSet.Int("league-promote", 0, "how many members at the top of a group are promoted"), func(s *laurel.Spec) *int { return &league(s).Promote })
	f.bindField("league-demote", flagSet.Int("league-demote", 0, "how many members at the bottom of a group are demoted"), func(s *laurel.Spec) *int { return &league(s).Demote })
}

func parseTiers(texts []string) (tiers []laurel.Tier, err error) {
	for _, text := range texts {
		colon := strings.LastIndexByte(text, ':')
		tier := laurel.Tier{Name: text[:max(colon, 0)]}
		condition, value, _ := strings.Cut(text[colon+1:], "=")
		field := map[string]any{"top": &tier.Top, "top_percent": &tier.TopPercent, "score": &tier.Score}[toFieldName(condition)]
		if colon < 0 || field == nil || value == "" || parseField(field, value) != nil {
			return nil, UsageErrorf("--tier %s: use a value like gold:top=10, silver:top_percent=5 or bronze:score=1000", text)
		}
		tiers = append(tiers, tier)
	}
	return tiers, nil
}

func (f *Spec) registerFairPlayFlags() {
	flagSet := f.cmd.Flags()
	guards := flagSet.StringSlice("guard", nil, "a guard, as `NAME=VALUE`: min, max, max_gain, max_submits, window, column or action; or signed, or players; repeatable")
	f.addEdit("guard", func(s *laurel.Spec) error {
		if s.Guards = cmp.Or(s.Guards, &laurel.Guards{}); len(*guards) == 0 {
			s.Guards = nil
		}
		for _, text := range *guards {
			if err := setGuard(s.Guards, text); err != nil {
				return err
			}
		}
		return nil
	})
	secretFile := flagSet.String("guard-secret-file", "", "`file` with the secret of a signed board, or - for standard input")
	f.addEdit("guard-secret-file", func(s *laurel.Spec) error {
		text, err := readTextFile(f.cmd, *secretFile)
		if err != nil {
			return fmt.Errorf("--guard-secret-file: %w", err)
		}
		s.Guards = cmp.Or(s.Guards, &laurel.Guards{})
		if s.Guards.Secret = strings.TrimSpace(string(text)); s.Guards.Secret == "" {
			return fmt.Errorf("--guard-secret-file: %s is empty; put the secret in it", *secretFile)
		}
		return nil
	})
	f.bindField("public", flagSet.Bool("public", false, "let anyone read the entries over HTTP"), func(s *laurel.Spec) *bool { return &s.Public })
	fields := flagSet.StringSlice("public-field", nil, "a `field` of data and profiles that anonymous readers and players see; repeatable")
	f.bindField("public-field", fields, func(s *laurel.Spec) *[]string { return &s.PublicFields })
}

// setGuard applies one --guard value, NAME=VALUE or the NAME of a boolean guard, to g.
func setGuard(g *laurel.Guards, text string) error {
	fields := map[string]any{
		"min": &g.Min, "max": &g.Max, "max_gain": &g.MaxGain, "max_submits": &g.MaxSubmits, "window": (*string)(&g.Window),
		"column": &g.Column, "action": (*string)(&g.Action), "signed": &g.Signed, "players": &g.Players,
	}
	name, value, hasValue := strings.Cut(text, "=")
	field := fields[toFieldName(name)]
	_, isBool := field.(*bool)
	switch {
	case name == "secret":
		return UsageErrorf("--guard: a secret would be visible in the process list; pass it with --guard-secret-file")
	case field == nil:
		return UsageErrorf("--guard: %q is not one of %s", name, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
	case !hasValue && !isBool:
		return UsageErrorf("--guard %s has no value; use %[1]s=VALUE, or %[1]s= to remove it", name)
	case !hasValue:
		value = "true"
	}
	if err := parseField(field, value); err != nil {
		return UsageErrorf("--guard %s: %w", name, err)
	}
	return nil
}

// toFieldName converts the hyphens of a flag-style name to the underscores of a JSON field name.
func toFieldName(text string) string { return strings.ReplaceAll(text, "-", "_") }

// parseField parses text into the value that field points to. An empty text sets the zero value.
func parseField(field any, text string) (err error) {
	switch field := field.(type) {
	case *string:
		*field = text
	case *bool:
		if *field, err = strconv.ParseBool(cmp.Or(text, "false")); err != nil {
			return fmt.Errorf("is %q; use true or false", text)
		}
	case *int:
		if *field, err = strconv.Atoi(cmp.Or(text, "0")); err != nil {
			return fmt.Errorf("is %q; use an integer", text)
		}
	case *laurel.Number:
		if *field = (laurel.Number{}); text != "" {
			*field, err = laurel.ParseNumber(text)
		}
	}
	return err
}

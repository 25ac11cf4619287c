package flags

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/laurel/laurel"
)

// Spec holds the flags that define a board's spec: --spec, and one flag per field, which overrides the file.
type Spec struct {
	flagNames []string
	// File is the value of --spec.
	File string

	cmd *cobra.Command
	// fileHasDecimals is set by BuildSpec if File has the field decimals.
	fileHasDecimals bool
	// edits apply the flags to a spec, in registration order.
	edits []specEdit
}

// specEdit applies one flag's value to a spec.
type specEdit struct {
	flag  string
	apply func(*laurel.Spec) error
}

// Register adds --spec and the field flags to cmd.
func (f *Spec) Register(cmd *cobra.Command) {
	f.cmd = cmd
	flagSet := cmd.Flags()
	flagSet.SortFlags = false
	otherFlagNames := listFlagNames(flagSet)
	flagSet.StringVar(&f.File, "spec", "", "JSON `file` with the spec, or - for standard input; the other flags override it")
	f.addChoiceField("op", "keep the best attempt (default), the last, or the sum", func(s *laurel.Spec) *laurel.Op { return &s.Op }, "best", "set", "add")
	f.addChoiceField("order", "higher wins (default), or lower", func(s *laurel.Spec) *laurel.Order { return &s.Order }, "desc", "asc")
	f.bindField("decimals", flagSet.Int("decimals", 0, "the number of decimals in a score, 0-9"), func(s *laurel.Spec) *int { return &s.Decimals })
	columns := flagSet.StringSlice("column", nil, "a column, as `NAME[:asc][:DECIMALS][:OP]`; repeatable, most significant first")
	f.addEdit("column", func(s *laurel.Spec) (err error) {
		s.Columns, err = parseColumns(*columns)
		return err
	})
	f.addTextField("formula", "rank by this `expression` of the columns, such as 'wins*3 + draws'", func(s *laurel.Spec) *string { return &s.Formula })
	f.addTextField("scorer", "rank by the Go scorer of this `name`", func(s *laurel.Spec) *string { return &s.Scorer })
	f.addChoiceField("ties", "which entry ranks higher among equal scores (default earliest)", func(s *laurel.Spec) *laurel.Ties { return &s.Ties }, "earliest", "latest")
	f.addChoiceField("ranks", "number ties 1,2,3,4 (default), 1,2,2,4 or 1,2,2,3", func(s *laurel.Spec) *laurel.Ranks { return &s.Ranks }, "unique", "shared", "dense")
	periods := flagSet.StringSlice("period", nil, "a `kind` of period: all (default), hour, day, week, month, quarter, year, lastNd or everyNd; repeatable")
	f.bindField("period", periods, func(s *laurel.Spec) *[]string { return &s.Periods })
	RegisterCompletions(cmd, "period", periodKinds...)
	f.addTextField("timezone", "the IANA `zone` of the calendar (default UTC)", func(s *laurel.Spec) *string { return &s.Timezone })
	f.addTextField("reset-at", "the local `HH:MM` at which days begin (default 00:00)", func(s *laurel.Spec) *string { return &s.ResetAt })
	f.addTextField("week-start", "the `day` on which weeks begin (default monday)", func(s *laurel.Spec) *string { return &s.WeekStart })
	// These edits must follow the calendar's, because they resolve times in the board's time zone.
	var opens, closes boundValue
	flagSet.Var(&opens, "opens", "reject submits dated before this time; \"never\" clears it")
	flagSet.Var(&closes, "closes", "end every ranking at this time; \"never\" clears it")
	f.addEdit("opens", func(s *laurel.Spec) (err error) { s.Opens, err = opens.Resolve(*s); return err })
	f.addEdit("closes", func(s *laurel.Spec) (err error) { s.Closes, err = closes.Resolve(*s); return err })
	f.addTextField("close-after", "the `duration` for which an ended period accepts late submits, or never (default 1h)", func(s *laurel.Spec) *laurel.Duration { return &s.CloseAfter })
	f.addTextField("close-idle-scopes", "close a scope this `duration` after its last submit (default never)", func(s *laurel.Spec) *laurel.Duration { return &s.CloseIdleScopes })
	f.addTextField("keep", "the `duration` for which an archived period also stays in the live store (default 24h)", func(s *laurel.Spec) *laurel.Duration { return &s.Keep })
	f.addTextField("delete-after", "permanently delete a ranking this `duration` after it closed (default never)", func(s *laurel.Spec) *laurel.Duration { return &s.DeleteAfter })
	overall := flagSet.Bool("overall", true, "a submit with scopes also updates the overall ranking")
	f.bindField("overall", &overall, func(s *laurel.Spec) **bool { return &s.Overall })
	f.addTextField("remember-ids", "the `duration` for which a submit's id deduplicates retries (default 24h)", func(s *laurel.Spec) *laurel.Duration { return &s.RememberIDs })
	f.bindField("shards", flagSet.Int("shards", 1, "distribute the board over this many Redis Cluster slots, 1-256"), func(s *laurel.Spec) *int { return &s.Shards })
	f.addTextField("member-ttl", "remove a member from open rankings this `duration` after their last submit (default never)", func(s *laurel.Spec) *laurel.Duration { return &s.MemberTTL })
	f.registerCompetitionFlags()
	f.registerFairPlayFlags()
	f.flagNames = slices.DeleteFunc(listFlagNames(flagSet), func(name string) bool { return slices.Contains(otherFlagNames, name) })
}

func listFlagNames(flagSet *pflag.FlagSet) (names []string) {
	flagSet.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return names
}

// ListFlagNames returns the flags that Register has added.
func (f *Spec) ListFlagNames() []string { return f.flagNames }

func (f *Spec) addEdit(flag string, apply func(*laurel.Spec) error) {
	f.edits = append(f.edits, specEdit{flag, apply})
}

// bindField copies *value into the spec field that field selects, if flag was set.
func (f *Spec) bindField[T any](flag string, value *T, field func(*laurel.Spec) *T) {
	f.addEdit(flag, func(s *laurel.Spec) error {
		*field(s) = *value
		return nil
	})
}

func (f *Spec) addTextField[T ~string](flag, usage string, field func(*laurel.Spec) *T) {
	text := f.cmd.Flags().String(flag, "", usage)
	f.addEdit(flag, func(s *laurel.Spec) error {
		*field(s) = T(*text)
		return nil
	})
}

func (f *Spec) addChoiceField[T ~string](flag, usage string, field func(*laurel.Spec) *T, choices ...string) {
	value := new(T)
	AddChoice(f.cmd, value, flag, usage, choices...)
	f.bindField(flag, value, field)
}

// IsSet reports whether any of the flags was set.
func (f *Spec) IsSet() bool {
	return f.File != "" || slices.ContainsFunc(f.edits, func(e specEdit) bool { return f.cmd.Flags().Changed(e.flag) })
}

// HasDecimals reports whether --decimals or the file specified the number of decimals, which a laurel.Spec
// cannot distinguish from 0. Call it after BuildSpec.
func (f *Spec) HasDecimals() bool { return f.cmd.Flags().Changed("decimals") || f.fileHasDecimals }

// BuildSpec applies the flags that were set to the spec in File or, without a file, to base. It does not fill in
// defaults.
func (f *Spec) BuildSpec(base laurel.Spec) (spec laurel.Spec, err error) {
	if periods, _ := f.cmd.Flags().GetStringSlice("period"); len(periods) == 0 && f.cmd.Flags().Changed("period") {
		return spec, UsageErrorf("--period is empty; specify a kind, such as month or all, or omit the flag")
	}
	if spec = base; f.File != "" {
		if spec, err = f.readSpecFile(); err != nil {
			return spec, fmt.Errorf("--spec %s: %w", f.File, err)
		}
	}
	for _, edit := range f.edits {
		if f.cmd.Flags().Changed(edit.flag) {
			if err := edit.apply(&spec); err != nil {
				return spec, err
			}
		}
	}
	return spec, nil
}

func parseColumns(texts []string) ([]laurel.Column, error) {
	columns := make([]laurel.Column, len(texts))
	for i, text := range texts {
		parts := strings.Split(text, ":")
		columns[i].Name = parts[0]
		for _, part := range parts[1:] {
			decimals, err := strconv.Atoi(part)
			switch {
			case part == "asc" || part == "desc":
				columns[i].Order = laurel.Order(part)
			case part == "best" || part == "set" || part == "add":
				columns[i].Op = laurel.Op(part)
			case err == nil:
				columns[i].Decimals = &decimals
			default:
				return nil, UsageErrorf("--column %s: %q is not asc, desc, best, set, add or a number of decimals", text, part)
			}
		}
	}
	return columns, nil
}

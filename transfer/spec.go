package transfer

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/period"
)

// loadSpec loads the spec of the board called name and checks the options against it. If the board does not exist,
// it starts a spec from the options.
func (j *importJob) loadSpec(ctx context.Context, db *laurel.DB, name string) error {
	var info laurel.BoardInfo
	board, err := db.Board(ctx, name)
	if err == nil {
		info, err = board.Info(ctx)
	}
	if j.isNewBoard = errors.Is(err, laurel.ErrBoardNotFound); !j.isNewBoard {
		if j.spec = info.Spec; err != nil {
			return err
		}
		return j.opts.CheckAgainst(info)
	}
	j.spec = j.opts.Spec
	j.spec.Columns = slices.Clone(j.spec.Columns)
	if len(j.spec.Columns) == 0 {
		for _, value := range j.parsed.valueSources {
			j.spec.Columns = append(j.spec.Columns, laurel.Column{Name: value.name})
		}
	}
	// Validate the spec before reading the file. Assume one decimal, so as not to report an error that the file's
	// decimals could resolve.
	provisional := j.spec
	provisional.Decimals = *cmp.Or(j.opts.GivenDecimals(), new(1))
	_, err = provisional.Complete()
	return err
}

// resolveSpec completes a new board's spec from the file, and sets the decimals of each number field to the
// board's.
func (j *importJob) resolveSpec() (err error) {
	if duplicate, err := j.findFirstDuplicate(); err != nil {
		return err
	} else if duplicate.Line > 0 {
		return withField("op", laurel.ErrInvalid.Errorf("line %d: member %.40q appears a second time; specify how to combine its rows: "+
			"--op add sums a member's rows, --op best keeps the best, and --op set keeps the last", duplicate.Line, duplicate.Cell))
	}
	if j.isNewBoard {
		j.inferDecimals()
		if len(j.spec.Periods) == 0 {
			j.spec.Periods = j.analysis.periodKinds
			if i := slices.Index(j.spec.Periods, "all"); i > 0 {
				j.spec.Periods[0], j.spec.Periods[i] = "all", j.spec.Periods[0]
			}
		}
		if j.spec, err = j.spec.Complete(); err != nil {
			return err
		}
	}
	for i, binding := range j.bindings.numbers {
		if binding.decimals = j.spec.Decimals; binding.name != "" {
			binding.decimals = *j.spec.Columns[i].Decimals
		}
	}
	return nil
}

// inferDecimals sets the unspecified decimals of a new board to those detected in the file.
func (j *importJob) inferDecimals() {
	spec, specified := &j.spec, j.opts.GivenDecimals()
	derived := spec.Formula != "" || spec.Scorer != ""
	if spec.Decimals = j.bindings.numbers[0].decimals; specified != nil {
		spec.Decimals = *specified
	}
	for i := range spec.Columns {
		c, detected := &spec.Columns[i], j.bindings.numbers[i].decimals
		switch {
		case specified == nil:
			c.Decimals = cmp.Or(c.Decimals, &detected)
			if derived {
				spec.Decimals = max(spec.Decimals, *c.Decimals)
			}
		case derived:
			// The specified decimals apply to the computed score, and do not limit its inputs.
			c.Decimals = cmp.Or(c.Decimals, new(max(detected, *specified)))
		}
	}
}

var periodPatterns = map[string]*regexp.Regexp{
	"all":     regexp.MustCompile(`^all$`),
	"year":    regexp.MustCompile(`^\d{4}$`),
	"quarter": regexp.MustCompile(`^\d{4}-Q\d$`),
	"month":   regexp.MustCompile(`^\d{4}-\d\d$`),
	"week":    regexp.MustCompile(`^\d{4}-W\d\d$`),
	"day":     regexp.MustCompile(`^\d{4}-\d\d-\d\d$`),
	"hour":    regexp.MustCompile(`^\d{4}-\d\d-\d\dT`),
}

// detectPeriodKind returns the kind of the period id, or "" if id is not a period id.
func detectPeriodKind(id string) string {
	for kind, pattern := range periodPatterns {
		if pattern.MatchString(id) {
			return kind
		}
	}
	name, _, _ := strings.Cut(id, ":")
	if kind, err := period.ParseKind(name); err == nil && kind.Days > 0 {
		return name
	}
	return ""
}

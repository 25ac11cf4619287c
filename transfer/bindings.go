package transfer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/tabular"
)

// A fieldBinding maps one field of an imported row to a column of the file, or to a constant.
type fieldBinding struct {
	// field is the field's name in errors. flag is the command-line flag that selects its column.
	field, flag string
	// columnNames lists the candidate column names in order of preference. explicit means that the user specified
	// the name.
	columnNames        []string
	explicit, required bool
	constant           string
	// spoolIndex is the field's index in a spooled row. columnIndex is its index in the file, or -1, and header is
	// that column's name.
	spoolIndex, columnIndex int
	header                  string
}

func (binding *fieldBinding) isPresent() bool {
	return binding.columnIndex >= 0 || binding.constant != ""
}

// A numberBinding is the fieldBinding of the score or of one board column.
type numberBinding struct {
	*fieldBinding
	// name is the board column's name, or "" for the score.
	name     string
	detector tabular.NumberDetector
	format   tabular.NumberFormat
	// decimals is the number detected in the file, until resolveSpec replaces it with the board's.
	decimals   int
	isDuration bool
}

// A bindingSet holds the bindings of an import. The order of all is part of the fingerprint.
type bindingSet struct {
	all                            []*fieldBinding
	member, time, period, id, data *fieldBinding
	// scopeList is a JSON array of scopes, as in a submission.
	scopeList      *fieldBinding
	scopes         []*fieldBinding
	numbers        []*numberBinding
	ignoredColumns []string
}

// addField adds a binding to the column called specified, which is then required, or else to the first of defaults
// that exists.
func (bindings *bindingSet) addField(field, flag, specified string, defaults ...string) *fieldBinding {
	binding := &fieldBinding{field: field, flag: flag, columnNames: defaults, spoolIndex: len(bindings.all), columnIndex: -1}
	if specified != "" {
		binding.columnNames, binding.explicit, binding.required = []string{specified}, true, true
	}
	bindings.all = append(bindings.all, binding)
	return binding
}

func (bindings *bindingSet) addConstantField(field, constant string, defaults ...string) *fieldBinding {
	binding := bindings.addField(field, "", "", defaults...)
	if binding.constant = constant; constant != "" {
		binding.columnNames = nil
	}
	return binding
}

// createBindings adds the number fields before the optional fields, so that a board column called "time" is not
// also bound to the entry's time.
func (j *importJob) createBindings() error {
	o, bindings := j.opts, &j.bindings
	bindings.ignoredColumns = o.Ignore
	bindings.member = bindings.addField("member", "--member COLUMN", o.Member, "member")
	bindings.member.required = true
	if err := j.createNumberBindings(); err != nil {
		return err
	}
	bindings.time = bindings.addField("time", "--time COLUMN", o.Time, "time")
	bindings.id = bindings.addField("id", "--id COLUMN", o.ID)
	bindings.period = bindings.addConstantField("period", o.IntoPeriod, "period")
	bindings.data = bindings.addField("data", "", "", "data")
	for _, column := range o.Scopes {
		bindings.scopes = append(bindings.scopes, bindings.addField("scopes", "--scope COLUMN", column))
	}
	if len(o.Scopes) == 0 || o.IntoScope != "" {
		bindings.scopes = append(bindings.scopes, bindings.addConstantField("scopes", o.IntoScope, "scope"))
	}
	if bindings.scopeList = bindings.addField("scopes", "", ""); len(o.Scopes) == 0 && o.IntoScope == "" && j.isJSON() {
		bindings.scopeList.columnNames = []string{"scopes"}
	}
	return nil
}

func (j *importJob) isJSON() bool {
	return j.table.Format == tabular.JSON || j.table.Format == tabular.JSONL
}

func (j *importJob) createNumberBindings() error {
	bindings := &j.bindings
	var names []string
	for _, c := range j.spec.Columns {
		names = append(names, c.Name)
	}
	for _, value := range j.parsed.valueSources {
		if !slices.Contains(names, value.name) {
			return withField("value", laurel.ErrInvalid.Errorf("--value: the board has no column %.70q; it has %s", value.name, tabular.FormatNames(names)))
		}
	}
	switch {
	case len(names) == 0:
		bindings.numbers = []*numberBinding{{fieldBinding: bindings.addField("score", "--score COLUMN", j.opts.Score, "score")}}
		bindings.numbers[0].required = true
	case j.opts.Score != "":
		return withField("score", laurel.ErrInvalid.Errorf("--score: the board has columns, %s; specify each with --value NAME=COLUMN", tabular.FormatNames(names)))
	case len(names) > maxColumns:
		return laurel.ErrInvalid.FieldErrorf("columns", "has %d; specify at most %d", len(names), maxColumns)
	}
	for _, name := range names {
		field, source := valuePrefix+name, j.parsed.findValueSource(name)
		binding := bindings.addField(field, "--value "+name+"=COLUMN", source, field, name)
		if _, err := laurel.ParseNumber(source); err == nil && (source == "1" && !j.opts.NoHeader || !slices.Contains(j.table.Columns, source)) {
			binding.constant, binding.columnNames, binding.required = source, nil, false
		}
		bindings.numbers = append(bindings.numbers, &numberBinding{fieldBinding: binding, name: name})
	}
	return nil
}

const maxColumns = 16

// bindColumns assigns columns to the unbound fields, explicit fields first. A bound column is not used as another
// field's default.
func (bindings *bindingSet) bindColumns(columns []string) error {
	for _, explicit := range []bool{true, false} {
		for _, binding := range bindings.all {
			if binding.explicit != explicit || binding.columnIndex >= 0 {
				continue
			}
			found := bindings.findCandidates(binding, columns)
			if len(found) > 1 {
				return withField(binding.field, laurel.ErrInvalid.Errorf("the header has %.70q twice, in columns %d and %d; rename one", columns[found[0]], found[0]+1, found[1]+1))
			} else if len(found) == 1 {
				binding.columnIndex, binding.header = found[0], columns[found[0]]
			}
		}
	}
	return nil
}

// findCandidates returns the indexes of the available columns that match the first possible name of binding.
func (bindings *bindingSet) findCandidates(binding *fieldBinding, columns []string) (found []int) {
	for _, name := range binding.columnNames {
		if found = tabular.FindColumns(columns, name); !binding.explicit {
			found = slices.DeleteFunc(found, func(column int) bool {
				return slices.ContainsFunc(bindings.all, func(other *fieldBinding) bool { return other.columnIndex == column }) ||
					len(tabular.FindColumns(bindings.ignoredColumns, columns[column])) > 0
			})
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

// checkRequiredColumns rejects a file that lacks a required column.
func (j *importJob) checkRequiredColumns() error {
	bindings := &j.bindings
	for _, binding := range bindings.all {
		if binding.required && !binding.isPresent() {
			return j.newMissingColumnError(binding)
		}
	}
	anyPresent := slices.ContainsFunc(bindings.numbers, func(binding *numberBinding) bool { return binding.isPresent() })
	for _, binding := range bindings.numbers {
		// An add or set submission may omit the columns that it does not change. A finished entry may not.
		if !binding.isPresent() && (!anyPresent || j.isNewBoard || bindings.period.isPresent() || j.spec.Op == laurel.Best) {
			return j.newMissingColumnError(binding.fieldBinding)
		}
	}
	return nil
}

func (j *importJob) newMissingColumnError(binding *fieldBinding) error {
	hint := ""
	if j.table.HeaderLine > 0 && binding == j.bindings.member {
		hint = ", or pass --no-header if the file has no header"
	}
	return withField(binding.field, laurel.ErrInvalid.Errorf("the file has no column %.70q; it has %s. Specify one with %s%s",
		binding.columnNames[len(binding.columnNames)-1], tabular.FormatNames(j.table.Columns), binding.flag, hint))
}

func (bindings *bindingSet) mapFieldsToColumns() map[string]string {
	columns := map[string]string{}
	for _, binding := range bindings.all {
		if binding.columnIndex >= 0 {
			columns[binding.field] = strings.TrimPrefix(columns[binding.field]+" or "+cmp.Or(binding.header, binding.field), " or ")
		}
	}
	return columns
}

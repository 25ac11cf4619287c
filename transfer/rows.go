package transfer

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"math/big"
	"strings"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/tabular"
)

// iterateRows yields the spooled rows, parsed with their columns' formats. It reuses one row.
func (j *importJob) iterateRows(yield func(*laurel.ImportRow, error) bool) {
	row := new(laurel.ImportRow)
	if j.bindings.numbers[0].name != "" {
		row.Values = map[string]laurel.Number{}
	}
	checks := j.newRowChecks()
	for spooled, err := range j.spool.iterateRows(len(j.bindings.all)) {
		if err != nil {
			yield(nil, classifyFileError(err))
			return
		}
		if row.Line = spooled.line; spooled.errorMessage != "" {
			row.Err = laurel.ErrInvalid.Errorf("%s", spooled.errorMessage)
		} else {
			row.Err = j.parseRow(row, spooled.cells)
		}
		for _, check := range checks {
			if err := check(row); err != nil {
				yield(nil, err)
				return
			}
		}
		if !yield(row, nil) {
			return
		}
	}
}

// valueIn returns the field's constant, or else its cell in a spooled row.
func (binding *fieldBinding) valueIn(cells []string) string {
	return cmp.Or(binding.constant, cells[binding.spoolIndex])
}

// wrapError attributes err to the field. It keeps the code of err, which defaults to that of ErrInvalid.
func (binding *fieldBinding) wrapError(err error) error {
	cause, _ := errors.AsType[*laurel.Error](err)
	return cmp.Or(cause, laurel.ErrInvalid).FieldErrorf(binding.field, "%v", err)
}

func (j *importJob) parseRow(row *laurel.ImportRow, cells []string) (err error) {
	bindings := &j.bindings
	clear(row.Values)
	row.Submission = laurel.Submission{
		Member: cells[bindings.member.spoolIndex], ID: cells[bindings.id.spoolIndex], Values: row.Values,
		Scopes: row.Scopes[:0], Data: append(row.Data[:0], cells[bindings.data.spoolIndex]...),
	}
	if row.Period = bindings.period.valueIn(cells); j.table.Format == tabular.XLSX && row.Period == "" && isRoundedInteger(row.Member) {
		return bindings.member.wrapError(errors.New(row.Member + " is a long number whose last digits the spreadsheet has dropped; format the column as text, and enter it again"))
	}
	for _, binding := range bindings.numbers {
		switch n, err := j.parseNumber(binding, cells[binding.spoolIndex]); {
		case err != nil:
			return binding.wrapError(err)
		case binding.name == "":
			row.Score = n
		case !n.IsZero():
			row.Values[binding.name] = n
		}
	}
	if cell := cells[bindings.time.spoolIndex]; cell != "" {
		if row.Time, err = j.analysis.timeParser.Parse(cell); err != nil {
			return bindings.time.wrapError(err)
		}
	} else if j.analysis.hasTimes && !j.isJSON() && (len(row.Values) > 0 || !row.Score.IsZero()) {
		return bindings.time.wrapError(errors.New("is empty, but other rows have a time; specify one"))
	}
	if list := cells[bindings.scopeList.spoolIndex]; list != "" && json.Unmarshal([]byte(list), &row.Scopes, jsontext.AllowInvalidUTF8(true)) != nil {
		return bindings.scopeList.wrapError(errors.New(`is not an array of strings; write it like ["jp"]`))
	}
	for _, binding := range bindings.scopes {
		if scope := binding.valueIn(cells); scope != "" {
			row.Scopes = append(row.Scopes, scope)
		}
	}
	return nil
}

// isRoundedInteger reports whether a workbook cell is a long integer in scientific notation, like
// 1.23456789012346E+18.
func isRoundedInteger(cell string) bool {
	return len(cell) >= len("1.23456789012E+18") && cell[1] == '.' && strings.Contains(strings.ToUpper(cell), "E+") && tabular.IsDouble(cell)
}

func (j *importJob) parseNumber(binding *numberBinding, cell string) (n laurel.Number, err error) {
	text, isLiteral := strings.CutPrefix(cell, literalPrefix)
	switch {
	case binding.constant != "":
		text = binding.constant
	case text == "":
		return n, nil
	case !isLiteral:
		if text, err = binding.format.Parse(text); err != nil {
			return n, err
		}
	}
	if n, err = laurel.ParseNumber(text); err == nil && n.Decimals() <= binding.decimals {
		return n, nil
	}
	rounded, ok := roundDecimal(text, binding.decimals)
	switch {
	case ok && j.opts.Round:
		return laurel.ParseNumber(rounded)
	case err != nil && (!ok || errors.Is(err, laurel.ErrOverflow)):
		return n, err
	}
	return n, laurel.ErrInvalid.Errorf("%.40s has more decimals than the board's %d; pass --round, or use a board with more decimals, up to %d", text, binding.decimals, laurel.MaxDecimals)
}

// roundDecimal rounds text to decimals places, half away from zero. It rejects text whose length or exponent would
// make the arithmetic slow.
func roundDecimal(text string, decimals int) (string, bool) {
	if index := strings.IndexAny(text, "eE"); len(text) > 400 || index >= 0 && len(text)-index > len("e-324") || !tabular.IsDouble(text) {
		return "", false
	}
	exact, ok := new(big.Rat).SetString(text)
	if !ok {
		return "", false
	}
	return exact.FloatString(decimals), true
}

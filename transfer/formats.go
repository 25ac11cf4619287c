package transfer

import (
	"cmp"
	"slices"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/tabular"
)

// resolveFormats determines the format of each column, and the spec of a new board.
func (j *importJob) resolveFormats() error {
	for _, step := range []func() error{j.resolveNumberFormats, j.resolveSpec, j.resolveTimeFormat} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (j *importJob) resolveNumberFormats() error {
	var detected []tabular.DecimalSeparator
	for _, binding := range j.bindings.numbers {
		if separator := binding.detector.DetectSeparator(); separator != 0 && !slices.Contains(detected, separator) {
			detected = append(detected, separator)
		}
	}
	for _, binding := range j.bindings.numbers {
		separator := cmp.Or(j.parsed.decimalSeparator, binding.detector.DetectSeparator())
		if separator == 0 && len(detected) == 1 {
			separator = detected[0]
		}
		ambiguous := binding.detector.FindAmbiguousCell(j.table.Delimiter)
		if j.table.Format == tabular.XLSX && separator == tabular.Comma && j.parsed.decimalSeparator == 0 && binding.detector.AmbiguousPoint.Line > 0 {
			// The cell could be text, like those with decimal commas, or a numeric cell.
			separator, ambiguous = 0, binding.detector.AmbiguousPoint
		}
		if separator == 0 && ambiguous.Line > 0 {
			return withField("decimal", laurel.ErrInvalid.Errorf("line %d, column %.70q: %.40q could have a decimal or a thousands separator, and no other cell in the column resolves it; "+
				"specify the decimal separator with --decimal point or --decimal comma", ambiguous.Line, binding.header, ambiguous.Cell))
		}
		if binding.constant != "" {
			binding.detector.ObserveLiteral(binding.constant)
		}
		binding.format, binding.decimals = binding.detector.Format(cmp.Or(separator, tabular.Point))
	}
	return nil
}

func (j *importJob) resolveTimeFormat() error {
	parser, ambiguous := j.analysis.timeDetector.NewParser(j.parsed.dateFormat)
	if ambiguous.Line > 0 {
		return withField("date_format", laurel.ErrInvalid.Errorf("line %d, column %.70q: %.40q could have the day or the month first, and no other cell in the column resolves it; "+
			"pass --date-format dmy or --date-format mdy", ambiguous.Line, j.bindings.time.header, ambiguous.Cell))
	}
	zone, err := time.LoadLocation(j.spec.Timezone)
	if err != nil {
		return err
	}
	reset, err := time.Parse("15:04", j.spec.ResetAt)
	parser.Zone, parser.Uses1904Epoch = zone, j.table.Uses1904Epoch
	parser.DayStart = time.Duration(reset.Hour())*time.Hour + time.Duration(reset.Minute())*time.Minute
	j.analysis.timeParser = parser
	return err
}

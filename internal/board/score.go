package board

import (
	"slices"

	"github.com/laurel/laurel/internal/decimal"
	"github.com/laurel/laurel/internal/key"
	"github.com/laurel/laurel/laureltype"
)

// ComputeScore sets numbers[0] to the result of the formula or the scorer for the columns that follow it. It
// does nothing on a board that has neither.
func (b *Compiled) ComputeScore(numbers *[key.MaxNumbers]int64) (err error) {
	if b.ColumnOffset == 0 {
		return nil
	}
	columnUnits := numbers[1 : 1+len(b.Columns)]
	if b.Formula == nil {
		numbers[0], err = b.callScorer(slices.Clone(columnUnits))
	} else if numbers[0], err = b.Formula.Eval(columnUnits); err != nil {
		return laureltype.ErrOverflow.FieldErrorf("values", "the formula's result overflows a 64-bit integer; nothing was changed")
	}
	return err
}

func (b *Compiled) callScorer(columnUnits []int64) (scoreUnits int64, err error) {
	name := b.Spec.Scorer
	// The scorer runs in a batch with other callers' writes, which its panic must not fail.
	defer func() {
		if recovered := recover(); recovered != nil {
			err = laureltype.Invalidf("scorer", "%q panicked: %v", name, recovered)
		}
	}()
	values := make(laureltype.Values, len(columnUnits))
	for i, column := range b.Columns {
		values[i] = laureltype.Value{Name: column.Name, Number: laureltype.Decimal(columnUnits[i], column.Decimals)}
	}
	score, err := b.catalog.deps.Scorers[name](values)
	if err != nil {
		return 0, laureltype.ErrInvalid.FieldErrorf("values", "scorer %q refused them: %v", name, err).WithCause(err)
	}
	units, ok := score.Units(score.Decimals())
	if !ok {
		return 0, laureltype.Invalidf("scorer", "%q returned a missing number; return one from Int or Decimal", name)
	}
	if scoreUnits, err = decimal.Round(units, score.Decimals(), b.ScoreDecimals); err != nil {
		return 0, laureltype.ErrOverflow.FieldErrorf("values", "the scorer's result, %s, is too large for %d decimals", score, b.ScoreDecimals)
	}
	return scoreUnits, nil
}

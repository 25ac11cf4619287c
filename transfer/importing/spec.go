package importing

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/laurel/laurel"
)

// CheckAgainst returns ErrSpecConflict if a spec field that is set in the options differs from the spec of board.
func (o *Options) CheckAgainst(board laurel.BoardInfo) error {
	specified := *o
	specified.Spec.Columns = slices.Clone(o.Spec.Columns)
	for i := range min(len(specified.Spec.Columns), len(board.Spec.Columns)) {
		c, boardColumn := &specified.Spec.Columns[i], board.Spec.Columns[i]
		c.Decimals, c.Order, c.Op = cmp.Or(c.Decimals, boardColumn.Decimals), cmp.Or(c.Order, boardColumn.Order), cmp.Or(c.Op, boardColumn.Op)
	}
	specifiedFields, err := specified.encodeSpecifiedFields()
	if err != nil || len(specifiedFields) == 0 {
		return err
	}
	boardFields, err := encodeSpecFields(board.Spec)
	if err != nil {
		return err
	}
	for _, field := range slices.Sorted(maps.Keys(specifiedFields)) {
		if !matchesBoardField(boardFields, field, specifiedFields[field]) {
			return laurel.ErrSpecConflict.FieldErrorf(field, "board %q exists and has %.200s, not %.200s; omit it, or import into another board",
				board.Name, cmp.Or(string(boardFields[field]), "none"), specifiedFields[field])
		}
	}
	return nil
}

// matchesBoardField reports whether value, after normalization, equals that field of boardFields, which is a
// complete spec.
func matchesBoardField(boardFields specFields, field string, value []byte) bool {
	changed := maps.Clone(boardFields)
	changed[field] = value
	spec, err := changed.decodeSpec()
	if err == nil {
		spec, err = spec.Complete()
	}
	if err == nil {
		changed, err = encodeSpecFields(spec)
	}
	return err == nil && bytes.Equal(changed[field], boardFields[field])
}

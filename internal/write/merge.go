package write

import (
	"bytes"
	"math"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/key"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
)

// MergeEntries combines encoded entries, earliest first, as if each were one submit. It skips empty ones, and
// returns nil if all are.
func MergeEntries(b *board.Compiled, entries [][]byte) (merged []byte, err error) {
	var source, result key.Entry
	for _, encoded := range entries {
		if len(encoded) == 0 {
			continue
		}
		if merged == nil {
			merged = bytes.Clone(encoded)
			continue
		}
		b.Layout.Decode(&source, encoded)
		submission := ValidatedSubmission{SubmitContent: schema.SubmitContent{Time: source.Time}}
		if len(source.Data) > 0 {
			submission.Data = source.Data
		}
		values := ColumnValues{Units: source.Numbers[b.ColumnOffset:][:len(b.Columns)], presentMask: math.MaxUint16}
		if _, err := applyOperator(b, &result, merged, &submission, &values); err != nil {
			return nil, err
		}
		if b.Spec.Op != laureltype.Best && b.Layout.HasLastSet {
			result.LastSet = source.LastSet
		}
		merged = b.Layout.Append(nil, &result)
	}
	return merged, nil
}

package write

import (
	"slices"
	"strings"
	"time"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
)

// ValidatedSubmission is a submission that has passed the checks that do not depend on a board. It shares no
// memory that its caller could change.
type ValidatedSubmission struct {
	Member string
	// SubmitContent.Time is the submission's own time, or else a unique timestamp.
	schema.SubmitContent

	id, retryToken string
	// receivedAt is the time of the call.
	receivedAt          int64
	backfill            bool
	includePreviousRank bool
	signature           *submitSignature
}

type submitSignature struct {
	fingerprint string
	expires     time.Time
}

// Init validates and copies submission, which was received at now. timestamp is its time if it has none.
func (v *ValidatedSubmission) Init(submission *laureltype.Submission, now, timestamp int64, maxNesting int) (err error) {
	*v = ValidatedSubmission{
		Member:              submission.Member,
		SubmitContent:       schema.SubmitContent{Score: submission.Score, Time: timestamp},
		id:                  submission.ID,
		retryToken:          submission.RetryToken,
		receivedAt:          now,
		backfill:            submission.Backfill,
		includePreviousRank: submission.PreviousRank,
	}
	if err := validate.Member("member", v.Member); err != nil {
		return err
	}
	if submission.Fingerprint != "" {
		v.signature = &submitSignature{submission.Fingerprint, submission.Expires}
	}
	if v.id != "" {
		if err := laureltype.ValidateText("id", v.id, laureltype.MaxID); err != nil {
			return err
		}
	}
	if v.retryToken != "" {
		if err := laureltype.ValidateText("retry token", v.retryToken, laureltype.MaxID); err != nil {
			return err
		}
	}
	if !submission.Time.IsZero() {
		if err := v.setTime(submission.Time); err != nil {
			return err
		}
	}
	if v.Data, err = validate.CompactObject("data", submission.Data, maxNesting); err != nil {
		return err
	}
	if err := v.setValues(submission.Values); err != nil {
		return err
	}
	return v.setScopes(submission.Scopes)
}

func (v *ValidatedSubmission) setTime(submitTime time.Time) error {
	if now := clock.ToTime(v.receivedAt); submitTime.After(now.Add(board.MaxClockSkew)) {
		return laureltype.ErrTimeInFuture.FieldErrorf("time", "%s is more than 5 minutes ahead of %s; check the clock, or omit the time",
			submitTime.UTC().Format(time.RFC3339), now.Format(time.RFC3339))
	}
	if err := laureltype.ValidateTime("time", submitTime); err != nil {
		return err
	}
	v.Time, v.HasTime = submitTime.UnixMicro(), true
	return nil
}

func (v *ValidatedSubmission) setValues(values map[string]laureltype.Number) error {
	if len(values) == 0 {
		return nil
	}
	if len(values) > laureltype.MaxColumns {
		return laureltype.Invalidf("values", "has %d; a board has at most %d columns", len(values), laureltype.MaxColumns)
	}
	v.Values = make(laureltype.Values, 0, len(values))
	for name, number := range values {
		v.Values = append(v.Values, laureltype.Value{Name: name, Number: number})
	}
	slices.SortFunc(v.Values, func(a, b laureltype.Value) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

func (v *ValidatedSubmission) setScopes(scopes []string) error {
	for _, scope := range scopes {
		if err := validate.Scope("scopes", scope); err != nil {
			return err
		}
		if slices.Contains(v.Scopes, scope) {
			continue
		}
		if v.Scopes = append(v.Scopes, scope); len(v.Scopes) > laureltype.MaxRankings {
			return laureltype.Invalidf("scopes", "has more than %d; specify fewer", laureltype.MaxRankings)
		}
	}
	return nil
}

// toSubmission returns the submission's content and id, with the time that it is applied with.
func (v *ValidatedSubmission) toSubmission() laureltype.Submission {
	submission := laureltype.Submission{Member: v.Member, Score: v.Score, Time: clock.ToTime(v.Time), ID: v.id, Scopes: v.Scopes, Data: v.Data}
	if v.Values != nil {
		submission.Values = make(map[string]laureltype.Number, len(v.Values))
		for _, value := range v.Values {
			submission.Values[value.Name] = value.Number
		}
	}
	return submission
}

// ColumnValues is a submission's numbers in the units of a board's columns.
type ColumnValues struct {
	// Units is parallel to board.Compiled.Columns, and 0 for an omitted column.
	Units []int64
	// presentMask has a bit for each column that was specified.
	presentMask uint16
}

// Has reports whether the submission specified the column with columnIndex.
func (c *ColumnValues) Has(columnIndex int) bool { return c.presentMask&(1<<columnIndex) != 0 }

// ToColumnValues validates the submission's numbers against the columns of b. It uses buffer for a board without columns.
func (v *ValidatedSubmission) ToColumnValues(b *board.Compiled, buffer []int64) (values ColumnValues, err error) {
	if !b.HasColumns() {
		if v.Values != nil {
			return values, laureltype.Invalidf("values", "board %q has no columns; specify a score instead", b.Name)
		}
		units, err := v.Score.ToUnits("score", b.Columns[0].Decimals)
		return ColumnValues{append(buffer[:0], units), 1}, err
	}
	if !v.Score.IsZero() {
		return values, laureltype.Invalidf("score", "board %q has columns; specify values for %s instead", b.Name, formatColumnNames(b))
	}
	if v.Values == nil {
		return values, laureltype.Invalidf("values", "is missing; specify numbers for %s", formatColumnNames(b))
	}
	values.Units = make([]int64, len(b.Columns))
	for _, value := range v.Values {
		i := b.FindColumn(value.Name)
		if i < 0 {
			return values, laureltype.Invalidf("values", "board %q has no column %.70q; it has %s", b.Name, value.Name, formatColumnNames(b))
		}
		if values.Units[i], err = value.Number.ToUnits(b.Columns[i].Field, b.Columns[i].Decimals); err != nil {
			return values, err
		}
		values.presentMask |= 1 << i
	}
	for i := range b.Columns {
		if b.Spec.Op == laureltype.Best && !values.Has(i) {
			return values, laureltype.Invalidf(b.Columns[i].Field, "is missing; a best board needs every column: %s", formatColumnNames(b))
		}
	}
	return values, nil
}

func formatColumnNames(b *board.Compiled) string {
	names := make([]string, len(b.Columns))
	for i, column := range b.Columns {
		names[i] = column.Name
	}
	return strings.Join(names, ", ")
}

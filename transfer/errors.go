package transfer

import (
	"context"
	"errors"
	"io/fs"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/tabular"
)

// classifyFileError converts an error from reading the file or the spool to a *laurel.Error. It returns a
// *laurel.Error or a context error unchanged.
func classifyFileError(err error) error {
	if _, isCoded := errors.AsType[*laurel.Error](err); isCoded || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	kind := laurel.ErrInvalid
	if _, isSizeLimit := errors.AsType[tabular.SizeLimitError](err); isSizeLimit {
		kind = laurel.ErrTooLarge
	} else if _, isDiskErr := errors.AsType[*fs.PathError](err); isDiskErr {
		kind = laurel.ErrUnavailable
	}
	return kind.Errorf("%v", err)
}

// withField sets err.Field. It is for messages that start with a flag or a line number, to which FieldErrorf would
// add a prefix.
func withField(field string, err *laurel.Error) *laurel.Error {
	err.Field = field
	return err
}

// addFixHint appends a suggested fix if err rejects --into-period, or a column that was bound only by its default
// name.
func (j *importJob) addFixHint(err error) error {
	codedErr, ok := errors.AsType[*laurel.Error](err)
	if !ok {
		return err
	}
	for _, binding := range []*fieldBinding{j.bindings.period, j.bindings.data, j.bindings.time} {
		switch {
		case binding.field != codedErr.Field || binding.explicit || codedErr.Code != laurel.ErrInvalid.Code:
		case binding.constant != "":
			return withField(binding.field, laurel.ErrInvalid.Errorf("%s (--into-period makes each row a finished entry of that period; without it rows are submits, dated by --time)", codedErr.Detail))
		case binding.isPresent():
			return withField(binding.field, laurel.ErrInvalid.Errorf("%s (if that column means something else, pass --ignore %s)", codedErr.Detail, binding.field))
		}
	}
	return err
}

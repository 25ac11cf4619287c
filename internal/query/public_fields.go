package query

import (
	"context"
	"encoding/json/jsontext"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/jsonfilter"
	"github.com/laurel/laurel/laureltype"
)

type publicOnlyKey struct{}

// WithPublicOnly returns a context in which pages and lists of entries have only the board's public fields in
// their data and profiles. The other fields are dropped before an entry is decoded.
func WithPublicOnly(ctx context.Context) context.Context {
	return WithMeasuredPublicOnly(ctx, nil)
}

// WithMeasuredPublicOnly is WithPublicOnly for one read at a time. The read adds the stored size of its entries to
// storedBytes, unless that is nil.
func WithMeasuredPublicOnly(ctx context.Context, storedBytes *int) context.Context {
	return context.WithValue(ctx, publicOnlyKey{}, storedBytes)
}

// IsPublicOnly reports whether ctx derives from WithPublicOnly.
func IsPublicOnly(ctx context.Context) bool { return ctx.Value(publicOnlyKey{}) != nil }

// fieldFilter reduces data and profiles to the public fields. The nil filter keeps every field.
type fieldFilter struct {
	board       *board.Compiled
	decoder     *jsontext.Decoder
	storedBytes *int
}

func newFieldFilter(ctx context.Context, b *board.Compiled) *fieldFilter {
	storedBytes, isPublicOnly := ctx.Value(publicOnlyKey{}).(*int)
	if !isPublicOnly {
		return nil
	}
	return &fieldFilter{board: b, storedBytes: storedBytes}
}

// filterValue returns an encoded entry without its non-public data. It does not modify value.
func (f *fieldFilter) filterValue(value []byte) []byte {
	if f == nil {
		return value
	}
	if f.storedBytes != nil {
		*f.storedBytes += len(value)
	}
	return f.appendObject(slices.Clip(value[:f.board.Layout.FixedLen()]), f.board.Layout.Data(value))
}

// appendObject appends the public fields of object as a JSON object, or nothing if it has none.
func (f *fieldFilter) appendObject(dst, object []byte) []byte {
	publicFields := f.board.Spec.PublicFields
	if len(object) == 0 || len(publicFields) == 0 {
		return dst
	}
	if f.decoder == nil {
		f.decoder = new(jsontext.Decoder)
	}
	extended, _, err := jsonfilter.AppendObject(dst, object, publicFields, f.decoder)
	if err != nil || len(extended) == len(dst)+len("{}") {
		return dst
	}
	return extended
}

// attachProfiles sets the profiles of entries, which belong to view.
func (s *Service) attachProfiles(ctx context.Context, view *board.View, entries []*laureltype.Entry) error {
	filter := newFieldFilter(ctx, view.Handle.Load())
	if filter != nil && len(filter.board.Spec.PublicFields) == 0 {
		return nil
	}
	err := s.deps.Profiles.Attach(ctx, entries...)
	if filter != nil {
		for _, entry := range entries {
			entry.Profile = filter.appendObject(nil, entry.Profile)
		}
	}
	return err
}

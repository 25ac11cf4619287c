package laurel

import (
	"context"
	"encoding/json"

	"github.com/laurel/laurel/laureltype"
)

// Remove removes a member from this ranking only, open or closed. It is not an error if they have no entry.
func (v View) Remove(ctx context.Context, member string) error {
	return v.db.writes.Remove(ctx, v.view.Handle, &v.view, member)
}

// SetData is [Board.SetData] for this ranking only, open or closed.
func (v View) SetData(ctx context.Context, member string, data json.RawMessage) error {
	return v.db.writes.SetData(ctx, v.view.Handle, &v.view, member, data)
}

// Close closes what the view selects, now and permanently: a period in every scope, a scope in every period,
// future ones included, or with both that one ranking. A view that selects neither closes the current period.
// Submits then skip it, unless they backfill, and reads keep working. A period or a scope that was selected as
// "" is ErrInvalid, because without it much more would be closed.
func (v View) Close(ctx context.Context) (CloseReport, error) {
	if v.emptyScope {
		return CloseReport{}, laureltype.Invalidf("scope", "is empty; specify the scope to close, or omit it to close the period in every scope")
	}
	if v.emptyPeriod {
		return CloseReport{}, laureltype.Invalidf("period", "is empty; specify the period to close, or omit it")
	}
	return v.db.lifecycle.Close(ctx, &v.view)
}

// Rebuild makes rankings equal to their source: those that its rows name, and the view's for rows that name
// none. It writes only what differs, and removes no member until the source has been read to its end, so
// readers never see the board empty. Bad rows are listed in the report. An error means that the rebuild did not
// finish, and is ErrBusy if another is running. Removing more than half of a ranking requires Force.
func (v View) Rebuild(ctx context.Context, options RebuildOptions) (RebuildReport, error) {
	return v.db.reconcile.Rebuild(ctx, &v.view, options)
}

// Verify reports what Rebuild would change, and writes nothing.
func (v View) Verify(ctx context.Context, options RebuildOptions) (RebuildReport, error) {
	return v.db.reconcile.Verify(ctx, &v.view, options)
}

// Refresh makes a member's entries equal to the Config's Source: those that the member's rows name, and the
// view's, which is removed if the member has no row at all. Call it in place of Submit if the source already
// counts the event.
//
// As in a rebuild, a member who was erased gains no entry. The entries that they have submitted since are
// refreshed, and if the source has others, the error is ErrMemberNotFound.
func (v View) Refresh(ctx context.Context, member string) error {
	return v.db.reconcile.Refresh(ctx, &v.view, member)
}

// Flush writes the current ranking to a Sink, by default the table laurel_standings. Up to 1,000 entries are
// one snapshot. With more, each member occurs once, with a score that they had during the call.
func (v View) Flush(ctx context.Context, options FlushOptions) (FlushReport, error) {
	return v.db.flushes.Flush(ctx, v.view, options)
}

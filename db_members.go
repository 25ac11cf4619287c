package laurel

import (
	"context"
	"encoding/json"
)

// SetProfile replaces a member's profile, a JSON object of at most 4 KiB that all boards share.
func (db *DB) SetProfile(ctx context.Context, member string, profile json.RawMessage) error {
	return db.profiles.Set(ctx, member, profile, "")
}

// Profile returns a member's profile, or ErrMemberNotFound.
func (db *DB) Profile(ctx context.Context, member string) (json.RawMessage, error) {
	return db.profiles.Get(ctx, member)
}

// DeleteProfile deletes a member's profile, if there is one, and keeps the member's entries.
func (db *DB) DeleteProfile(ctx context.Context, member string) error {
	return db.profiles.Delete(ctx, member)
}

// Erase removes a member from every board, archive, backup and queue, with their profile and any ban. No
// restore or rebuild brings them back; only a new submit does. If it is interrupted, the error is
// ErrOutcomeUnknown, and any process finishes it in the background.
func (db *DB) Erase(ctx context.Context, member string) error {
	return db.moderation.Erase(ctx, member)
}

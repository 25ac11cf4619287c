package laurel

import "context"

// CreateKey creates a key on behalf of the admin key with creatorID, such as AdminKeyID. The new key has no
// board that its creator lacks.
func (db *DB) CreateKey(ctx context.Context, creatorID string, spec KeySpec) (NewKey, error) {
	return db.keys.CreateKey(ctx, creatorID, spec)
}

// Keys lists the keys, oldest first.
func (db *DB) Keys(ctx context.Context) ([]Key, error) { return db.keys.ListKeys(ctx) }

// RevokeKey revokes the key with id, and the keys, tokens and webhooks that descend from it, in every process
// within a second. It acts on behalf of the admin key with revokerID, to which a key with other boards is ErrNotFound.
func (db *DB) RevokeKey(ctx context.Context, revokerID, id string) error {
	return db.keys.RevokeKey(ctx, revokerID, id)
}

// CreateToken creates a player token on behalf of the key with issuerID, such as AdminKeyID. It is valid in
// every process until it expires or that key is revoked. The store keeps nothing of it.
func (db *DB) CreateToken(ctx context.Context, issuerID string, spec TokenSpec) (Token, error) {
	return db.keys.CreateToken(ctx, issuerID, spec)
}

// RevokeTokens revokes all the tokens that a key has created so far, in every process within a second.
func (db *DB) RevokeTokens(ctx context.Context, issuerID string) error {
	return db.keys.RevokeTokens(ctx, issuerID)
}

// Authenticate returns the caller that a key or a player token identifies, or ErrUnauthorized. It uses a cache
// that is less than a second old, and so returns ErrUnavailable once the store has been down for that long. A
// key that any process has just created works at once.
func (db *DB) Authenticate(ctx context.Context, credential string) (*Caller, error) {
	return db.keys.Authenticate(ctx, credential)
}

// Audit lists the entries of the audit trail that filter accepts, newest first. A nil filter accepts all.
func (db *DB) Audit(ctx context.Context, query ListQuery, filter func(AuditEntry) bool) (AuditList, error) {
	return db.audit.List(ctx, query, filter)
}

// Package serverapi gives package httpapi the parts of a laurel.DB that only a server needs, so that they
// are not part of the public API.
//
// The root package imports this one, so this one cannot name its types. It registers accessors instead.
package serverapi

import (
	"context"

	"github.com/laurel/laurel/internal/auth"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/profile"
	"github.com/laurel/laurel/internal/query"
)

// Services are the components of a DB that a server uses directly.
type Services struct {
	Keys  *auth.Keyring
	Audit *auth.AuditTrail
	// Catalog and Profiles have the conditional writes.
	Catalog  *board.Catalog
	Profiles *profile.Service
	// MaxWatchers is Caps.Watchers, which the server divides among its callers.
	MaxWatchers int
	// Manual is Config.Manual, which forbids background work.
	Manual bool
}

var (
	getServices func(db any) Services
	getHandle   func(publicBoard any) *board.Handle
)

// Register sets the accessors of *laurel.DB and *laurel.Board. The root package calls it during initialization.
func Register[DB, Board any](servicesOf func(DB) Services, handleOf func(Board) *board.Handle) {
	getServices = func(db any) Services { return servicesOf(db.(DB)) }
	getHandle = func(publicBoard any) *board.Handle { return handleOf(publicBoard.(Board)) }
}

// GetServices returns the services of db, which must be a *laurel.DB.
func GetServices(db any) Services { return getServices(db) }

// Access is what a board's spec allows to callers without a key.
type Access struct {
	Public bool
	// PublicFields must not be modified.
	PublicFields []string
	// Players means that player tokens may submit.
	Players bool
}

// GetAccess returns the access that publicBoard, which must be a *laurel.Board, allowed when this process last
// used it. Every call on the board updates that, so call GetAccess again after a read, before sending its result.
func GetAccess(publicBoard any) Access {
	spec := &getHandle(publicBoard).Load().Spec
	return Access{Public: spec.Public, PublicFields: spec.PublicFields, Players: spec.Guards != nil && spec.Guards.Players}
}

// WithPublicOnly returns a context whose reads drop the fields that a board does not make public.
func WithPublicOnly(ctx context.Context) context.Context { return query.WithPublicOnly(ctx) }

// ReloadSpec updates what this process knows of the spec of publicBoard, which must be a *laurel.Board.
func ReloadSpec(ctx context.Context, publicBoard any) error {
	return getHandle(publicBoard).ReloadSpec(ctx)
}

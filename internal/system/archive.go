package system

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

var (
	// ErrNoArchive means that an operation needs SQL, and this process has none.
	ErrNoArchive = errors.New("this process has no SQL; start it with the store's --sql, or set Config.Archive")
	// ErrForeignArchive means that the SQL database is owned by a different store identity.
	ErrForeignArchive = errors.New("this SQL database belongs to another store, or to this one before it lost its data; " +
		"use a separate database for each store, or replace the store's boards with laurel restore --force")
	// ErrUnpairedArchive means that the SQL database has no owner, and the store is paired with a different one.
	ErrUnpairedArchive = errors.New("this SQL database is new, and the store's archive is in another; " +
		"specify that one or, if it is permanently lost, start over in this one with laurel restore --new-sql")
)

// ArchiveProvider gives access to the SQL archive, after verifying that it belongs to this store.
//
// The store has a random identity, and claims the first database that it is used with. It never claims a
// second one, because a mistyped URL would then split its history between two databases.
type ArchiveProvider struct {
	// archive is nil in a process without SQL.
	archive  store.Archive
	catalog  *Shard
	verified atomic.Bool
}

// NewArchiveProvider returns the provider of archive, which may be nil, for the store with a catalog shard.
func NewArchiveProvider(archive store.Archive, catalog *Shard) *ArchiveProvider {
	return &ArchiveProvider{archive: archive, catalog: catalog}
}

// IsConfigured reports whether this process has SQL.
func (p *ArchiveProvider) IsConfigured() bool { return p.archive != nil }

// GetUnverified returns the archive, or nil, without checking its owner.
func (p *ArchiveProvider) GetUnverified() store.Archive { return p.archive }

// Get returns the archive once it is known to belong to this store, or ErrNoArchive.
func (p *ArchiveProvider) Get(ctx context.Context) (store.Archive, error) {
	if p.archive == nil {
		return nil, ErrNoArchive
	}
	if !p.verified.Load() {
		if err := p.VerifyOwner(ctx); err != nil {
			return nil, err
		}
	}
	return p.archive, nil
}

// GetIfUsed is Get, but returns nil and no error if no process has ever used SQL with the store.
func (p *ArchiveProvider) GetIfUsed(ctx context.Context) (store.Archive, error) {
	if identity, err := p.catalog.Get(ctx, schema.MetaTable, schema.IdentityKey); len(identity) == 0 {
		return nil, err
	}
	return p.Get(ctx)
}

// VerifyOwner checks that the archive belongs to this store, and claims it if neither is paired yet.
func (p *ArchiveProvider) VerifyOwner(ctx context.Context) error {
	identity, err := p.getOrCreateMetaRow(ctx, schema.IdentityKey)
	if err != nil {
		return apierror.BeforeWrite(err)
	}
	paired, err := p.catalog.Get(ctx, schema.MetaTable, schema.PairedKey)
	if err != nil {
		return apierror.BeforeWrite(err)
	}
	var owner string
	if len(paired) == 0 {
		owner, err = p.archive.Claim(ctx, string(identity))
	} else {
		owner, err = p.archive.Owner(ctx)
	}
	switch {
	case err != nil:
		return err
	case owner == "":
		err = laureltype.ErrUnavailable.Wrap(ErrUnpairedArchive)
	case owner != string(identity):
		err = laureltype.ErrUnavailable.Wrap(ErrForeignArchive)
	case len(paired) == 0:
		_, err = p.getOrCreateMetaRow(ctx, schema.PairedKey)
	}
	p.verified.Store(err == nil)
	return apierror.BeforeWrite(err)
}

// PairAgain makes the store claim this archive, although it was paired with another database.
func (p *ArchiveProvider) PairAgain(ctx context.Context) error {
	if err := p.catalog.Delete(ctx, schema.MetaTable, schema.PairedKey); err != nil {
		return err
	}
	return p.VerifyOwner(ctx)
}

// AdoptOwnerIdentity replaces the store's identity with that of the archive's owner.
func (p *ArchiveProvider) AdoptOwnerIdentity(ctx context.Context) error {
	owner, err := p.archive.Owner(ctx)
	if err != nil {
		return err
	}
	return p.catalog.Put(ctx, schema.MetaTable, schema.IdentityKey, []byte(owner))
}

// getOrCreateMetaRow returns a row of the catalog's MetaTable, and gives it a random value if it has none. It
// bypasses admission control, because the final backup of a closing DB may be the first use of SQL.
func (p *ArchiveProvider) getOrCreateMetaRow(ctx context.Context, key string) ([]byte, error) {
	for {
		value, err := p.catalog.Get(ctx, schema.MetaTable, key)
		if err != nil || len(value) > 0 {
			return value, err
		}
		err = p.catalog.commitUnlimited(ctx, store.Swap{Table: schema.MetaTable, Key: key, New: []byte(schema.NewID())})
		if err != nil && !errors.Is(err, store.ErrConflict) {
			return nil, err
		}
	}
}

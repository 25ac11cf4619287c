package auth

import (
	"context"
	"encoding/base64"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

const (
	// revokedKeysTenant is the tenant of keys that are no longer valid, such as one that has just revoked itself.
	// It is stored, and has the length of a key's id.
	revokedKeysTenant = "(former key)"
	// maxTrimmedEntries bounds the entries that one append deletes.
	maxTrimmedEntries = 256
)

// AuditDeps are the dependencies of an AuditTrail.
type AuditDeps struct {
	// EntriesShard has schema.AuditTable, and IndexShard has schema.AuditByTenantTable.
	EntriesShard, IndexShard *system.Shard
	Keys                     *Keyring
	Clock                    *clock.Clock
}

// AuditTrail records admin actions. It retains the newest laureltype.MaxAudit entries.
type AuditTrail struct{ deps AuditDeps }

// NewAuditTrail returns the audit trail of a store.
func NewAuditTrail(deps AuditDeps) *AuditTrail { return &AuditTrail{deps} }

// Append adds entry with the current time, and deletes the entries that exceed the limits.
func (a *AuditTrail) Append(ctx context.Context, entry laureltype.AuditEntry) error {
	timestamp := a.deps.Clock.NextTimestamp()
	entry.Time = clock.ToTime(timestamp)
	row := schema.EncodeAuditEntry(entry)
	if len(row) > store.MaxValue {
		return laureltype.ErrTooLarge.Errorf("the audit entry has %d bytes; the limit is %d", len(row), store.MaxValue)
	}
	key := schema.NewAuditKey(timestamp, a.findTenant(ctx, entry.KeyID))
	if err := a.deps.EntriesShard.Put(ctx, schema.AuditTable, key.PrimaryKey(), row); err != nil {
		return err
	}
	if key.Tenant != "" {
		if err := a.deps.IndexShard.Put(ctx, schema.AuditByTenantTable, key.IndexKey(), schema.PresenceRow); err != nil {
			return err
		}
		// The tenant's own oldest entries are deleted first, so that past its quota it displaces no one else's.
		if err := a.trimEntries(ctx, key.Tenant); err != nil {
			return apierror.Convert(err)
		}
	}
	return apierror.Convert(a.trimEntries(ctx, ""))
}

func (a *AuditTrail) findTenant(ctx context.Context, keyID string) string {
	if len(keyID) != keyIDLen {
		return ""
	}
	if _, err := a.deps.Keys.findKey(ctx, keyID); err != nil {
		return revokedKeysTenant
	}
	return a.deps.Keys.FindTenant(keyID)
}

// trimEntries deletes the entries that exceed the quota of tenant or, if tenant is "", the store's limit.
func (a *AuditTrail) trimEntries(ctx context.Context, tenant string) error {
	shard, table, limit, parseKey := a.deps.EntriesShard, schema.AuditTable, laureltype.MaxAudit, schema.ParseAuditPrimaryKey
	if tenant != "" {
		shard, table, limit, parseKey = a.deps.IndexShard, schema.AuditByTenantTable, laureltype.MaxAudit/TenantQuotaDivisor, schema.ParseAuditIndexKey
	}
	call := rank.NewCall()
	defer call.Release()
	call.AddQuery(store.Query{Table: table, Seek: store.SeekSortKey, Key: tenant, From: limit, Count: maxTrimmedEntries})
	if err := shard.Read(ctx, call); err != nil {
		return err
	}
	var primaryKeys, indexKeys []string
	for _, row := range call.Windows[0].Rows {
		key := parseKey(row.Key)
		if tenant != "" && key.Tenant != tenant {
			break
		}
		primaryKeys = append(primaryKeys, key.PrimaryKey())
		if key.Tenant != "" {
			indexKeys = append(indexKeys, key.IndexKey())
		}
	}
	if err := a.deps.EntriesShard.Delete(ctx, schema.AuditTable, primaryKeys...); err != nil {
		return err
	}
	return a.deps.IndexShard.Delete(ctx, schema.AuditByTenantTable, indexKeys...)
}

// List returns a page of the entries that filter accepts, newest first. A nil filter accepts all.
func (a *AuditTrail) List(ctx context.Context, query laureltype.ListQuery, filter func(laureltype.AuditEntry) bool) (laureltype.AuditList, error) {
	limit, err := validate.Limit(query.Limit, validate.DefaultLimit)
	if err != nil {
		return laureltype.AuditList{}, err
	}
	start, err := base64.RawURLEncoding.DecodeString(query.Cursor)
	if err != nil || query.Cursor != "" && len(start) != schema.AuditIDLen {
		return laureltype.AuditList{}, laureltype.Invalidf("cursor", "is not a cursor of the audit trail; pass next unchanged, or omit it")
	}
	list := laureltype.AuditList{Entries: []laureltype.AuditEntry{}}
	err = rank.Walk(ctx, a.deps.EntriesShard.Read, schema.AuditTable, start, func(row store.Row) error {
		entry, err := schema.DecodeAuditEntry(row.Value)
		if err != nil || filter != nil && !filter(entry) {
			return err
		}
		if len(list.Entries) == limit {
			list.Next = base64.RawURLEncoding.EncodeToString([]byte(schema.ParseAuditPrimaryKey(row.Key).ID))
			return rank.ErrStop
		}
		list.Entries = append(list.Entries, entry)
		return nil
	})
	return list, apierror.Convert(err)
}

// Package auth manages API keys, player tokens and the audit trail.
//
// Keys form a tree under laureltype.AdminKeyID: a key is valid only while the key that created it is, and
// has no board that its creator lacks. A tenant is a board-scoped key that an all-board admin created,
// together with its descendants. Quotas apply per tenant.
//
// Every process caches all keys, so that authentication needs no store read:
//
//  1. Each change to a key also rewrites one version row.
//  2. A cache older than cacheRefreshAge is refreshed in the background, by reading that row and, only if it
//     changed, the keys.
//  3. A cache older than cacheMaxAge is not used, so a revocation reaches every process within a second.
//  4. An unknown key forces a refresh, so a key that any process has just created works at once.
//
// A player token is a JWT signed with a secret of the key that created it. The store keeps nothing per token.
package auth

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

const (
	cacheRefreshAge = 300 * time.Millisecond
	cacheMaxAge     = 900 * time.Millisecond
	// minRefreshInterval rate-limits refreshes, however many invalid keys arrive.
	minRefreshInterval = 10 * time.Millisecond
)

var (
	errUnknownKey = laureltype.ErrUnauthorized.Errorf("the key is unknown or has been revoked; check it, or create another")
	// adminCaller is the caller of the admin keys that servers are configured with.
	adminCaller = &laureltype.Caller{KeyID: laureltype.AdminKeyID, Role: laureltype.RoleAdmin, Profiles: laureltype.ProfilesWrite}
)

// Deps are the dependencies of a Keyring.
type Deps struct {
	// Shard is the keys shard.
	Shard *system.Shard
	Jobs  *background.Group
	Clock *clock.Clock
}

// Keyring authenticates callers, and creates and revokes keys and tokens.
type Keyring struct {
	// SyncBackup backs up the keys. It must be set before the first call.
	SyncBackup func(context.Context)

	deps           Deps
	cache          atomic.Pointer[keySet]
	verifiedTokens *lru.Cache[[sha256.Size]byte, verifiedToken]

	// refreshLock guards the start time and the result of the last refresh.
	refreshLock    *semaphore.Weighted
	lastRefreshAt  time.Time
	lastRefreshErr error
}

// NewKeyring returns a Keyring with an empty cache.
func NewKeyring(deps Deps) *Keyring {
	k := &Keyring{deps: deps, refreshLock: semaphore.NewWeighted(1)}
	k.cache.Store(new(keySet))
	k.verifiedTokens, _ = lru.New[[sha256.Size]byte, verifiedToken](tokenCacheSize) // fails only for a size below 1
	return k
}

type cachedKey struct {
	schema.StoredKey
	caller *laureltype.Caller
}

// keySet is an immutable snapshot of the valid keys.
type keySet struct {
	// readAt is when the refresh that produced it started.
	readAt   time.Time
	version  []byte
	byID     map[string]*cachedKey
	childIDs map[string][]string
}

// listDescendants returns the ids of the keys that the key with id created, directly or indirectly.
func (s *keySet) listDescendants(id string) []string {
	ids := slices.Clone(s.childIDs[id])
	for i := 0; i < len(ids); i++ {
		ids = append(ids, s.childIDs[ids[i]]...)
	}
	return ids
}

func (s *keySet) findTenant(id string) (tenantID string) {
	for key := s.byID[id]; key != nil && key.Boards != nil; key = s.byID[key.MadeBy] {
		tenantID = key.ID
	}
	return tenantID
}

// FindTenant returns, from the cache, the id of the root key of the tenant that keyID belongs to. It returns
// "" for an all-board key and for an invalid one.
func (k *Keyring) FindTenant(keyID string) string { return k.cache.Load().findTenant(keyID) }

// Authenticate returns the caller that a key or a player token identifies, or ErrUnauthorized.
func (k *Keyring) Authenticate(ctx context.Context, credential string) (*laureltype.Caller, error) {
	if IsToken(credential) {
		return k.authenticateToken(ctx, credential)
	}
	rest, hasPrefix := strings.CutPrefix(credential, keyPrefix)
	id, _, hasSecret := strings.Cut(rest, "_")
	if !hasPrefix || !hasSecret || len(id) != keyIDLen {
		return nil, errUnknownKey
	}
	key, err := k.findKey(ctx, id)
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256(append(make([]byte, 0, 64), credential...))
	if subtle.ConstantTimeCompare(hash[:], key.Hash) != 1 {
		return nil, errUnknownKey
	}
	return key.caller, nil
}

// FindCaller returns the caller of the key with keyID, or ErrUnauthorized if it has been revoked.
func (k *Keyring) FindCaller(ctx context.Context, keyID string) (*laureltype.Caller, error) {
	if keyID == laureltype.AdminKeyID {
		return adminCaller, nil
	}
	key, err := k.findKey(ctx, keyID)
	if err != nil {
		return nil, err
	}
	return key.caller, nil
}

// findKey returns a valid key, from the cache if that is recent enough and has it.
func (k *Keyring) findKey(ctx context.Context, id string) (*cachedKey, error) {
	keys := k.cache.Load()
	key, age := keys.byID[id], time.Since(keys.readAt)
	if key == nil || age >= cacheMaxAge {
		return k.findFreshKey(ctx, id)
	}
	if age > cacheRefreshAge {
		// Callers see a failure themselves, once the cache is too old.
		k.deps.Jobs.Start("refresh keys", func(ctx context.Context) error {
			_, err := k.refresh(ctx)
			return err
		}, nil)
	}
	return key, nil
}

// findFreshKey is findKey after a refresh.
func (k *Keyring) findFreshKey(ctx context.Context, id string) (*cachedKey, error) {
	keys, err := k.refresh(ctx)
	if err != nil {
		return nil, err
	}
	if keys.byID[id] == nil {
		return nil, errUnknownKey
	}
	return keys.byID[id], nil
}

// refresh returns the keys as of a read that started after the call. Concurrent callers share one read.
func (k *Keyring) refresh(ctx context.Context) (*keySet, error) {
	calledAt := time.Now()
	if err := k.refreshLock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer k.refreshLock.Release(1)
	if !k.lastRefreshAt.After(calledAt) {
		time.Sleep(minRefreshInterval - time.Since(k.lastRefreshAt))
		startedAt := time.Now()
		err := k.updateCache(ctx, startedAt)
		if err != nil && ctx.Err() != nil {
			return nil, ctx.Err() // this caller's cancellation must not fail the others
		}
		k.lastRefreshAt, k.lastRefreshErr = startedAt, apierror.Convert(err)
	}
	return k.cache.Load(), k.lastRefreshErr
}

func (k *Keyring) updateCache(ctx context.Context, startedAt time.Time) error {
	// The version is read first, so that a change during loadKeys is detected by the next refresh.
	version, err := k.deps.Shard.Get(ctx, schema.MetaTable, schema.KeySetVersionKey)
	if err != nil {
		return err
	}
	keys := *k.cache.Load()
	if !bytes.Equal(version, keys.version) {
		if keys, err = k.loadKeys(ctx); err != nil {
			return err
		}
	}
	keys.readAt, keys.version = startedAt, version
	k.cache.Store(&keys)
	return nil
}

// loadKeys reads all keys, and keeps those whose chain of creators is intact.
func (k *Keyring) loadKeys(ctx context.Context) (keySet, error) {
	keys := keySet{byID: map[string]*cachedKey{}, childIDs: map[string][]string{}}
	storedByID := map[string]*cachedKey{}
	err := k.deps.Shard.ForEachRow(ctx, schema.KeysTable, func(row store.Row) error {
		stored, err := schema.DecodeStoredKey(row.Value)
		switch {
		case err != nil:
			return err
		case stored.ID == laureltype.AdminKeyID:
			keys.byID[stored.ID] = &cachedKey{stored, adminCaller}
		default:
			// A key that was stored without Profiles has all the access of its role.
			stored.Profiles = cmp.Or(stored.Profiles, getMaxProfileAccess(stored.Role))
			caller := &laureltype.Caller{KeyID: stored.ID, Name: stored.Name, Role: stored.Role, Boards: stored.Boards, Profiles: stored.Profiles}
			storedByID[stored.ID] = &cachedKey{stored, caller}
			keys.childIDs[stored.MadeBy] = append(keys.childIDs[stored.MadeBy], stored.ID)
		}
		return nil
	})
	for _, id := range keys.listDescendants(laureltype.AdminKeyID) {
		keys.byID[id] = storedByID[id]
	}
	return keys, err
}

// updateKeys replaces the rows of ids with the results of update, and the version row, in one commit.
func (k *Keyring) updateKeys(ctx context.Context, ids []string, update func(old []byte) ([]byte, error)) error {
	plan := func(tx *commit.Tx) func() error {
		versionRow, keyRows := tx.DeclareRow(schema.MetaTable, schema.KeySetVersionKey), make([]commit.RowRef, len(ids))
		for i, id := range ids {
			keyRows[i] = tx.DeclareRow(schema.KeysTable, id)
		}
		return func() (err error) {
			values := make([][]byte, len(keyRows))
			for i, row := range keyRows {
				if values[i], err = update(tx.Get(row)); err != nil {
					return err
				}
			}
			for i, row := range keyRows {
				tx.Set(row, values[i])
			}
			tx.Set(versionRow, []byte(rand.Text()))
			return nil
		}
	}
	if err := k.deps.Shard.Run(ctx, &commit.Mutation{Key: schema.KeySetVersionKey, RowCount: len(ids) + 1, Plan: plan}); err != nil {
		return err
	}
	k.SyncBackup(ctx)
	_, _ = k.refresh(ctx) // on failure, this process sees the change when the other processes do
	return nil
}

package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
)

const (
	keyPrefix = "laurel_"
	keyIDLen  = 12

	maxKeys         = 10_000
	maxKeyNameBytes = 128
	// keysPerCommit bounds the keys that one commit of a revocation deletes.
	keysPerCommit = 100

	// TenantQuotaDivisor divides the store's limits on keys, webhooks and audit entries into a tenant's quota.
	TenantQuotaDivisor = 10
)

// CheckGrant returns ErrForbidden unless caller has at least minRole, and access to boards. Nil means all boards.
func CheckGrant(caller *laureltype.Caller, minRole laureltype.Role, boards []string) error {
	if !caller.Role.Includes(minRole) {
		return laureltype.ErrForbidden.Errorf("this requires a key with the role %s", minRole)
	}
	if !caller.CanAccessBoards(boards) {
		return laureltype.ErrForbidden.FieldErrorf("boards", "a key can grant only its own boards; specify some of %s", strings.Join(caller.Boards, ", "))
	}
	return nil
}

func validateKeySpec(spec *laureltype.KeySpec) error {
	if !spec.Role.Includes(laureltype.RoleRead) {
		return laureltype.Invalidf("role", "is %.20q; use read, write or admin", spec.Role)
	}
	if spec.Name != "" {
		if err := laureltype.ValidateText("name", spec.Name, maxKeyNameBytes); err != nil {
			return err
		}
	}
	if spec.Boards == nil {
		return nil
	}
	return validate.BoardList(spec.Boards)
}

// getMaxProfileAccess returns the most access to profiles that a key with role can have.
func getMaxProfileAccess(role laureltype.Role) laureltype.ProfileAccess {
	if role == laureltype.RoleRead {
		return laureltype.ProfilesRead
	}
	return laureltype.ProfilesWrite
}

// resolveProfileAccess validates spec.Profiles, or sets its default.
func resolveProfileAccess(creator *laureltype.Caller, spec *laureltype.KeySpec) error {
	roleMaximum := getMaxProfileAccess(spec.Role)
	switch {
	case spec.Profiles == "" && spec.Boards != nil:
		spec.Profiles = laureltype.ProfilesNone
	case spec.Profiles == "" && creator.Profiles.Includes(roleMaximum):
		spec.Profiles = roleMaximum
	case spec.Profiles == "":
		spec.Profiles = creator.Profiles
	case !spec.Profiles.Includes(laureltype.ProfilesNone):
		return laureltype.Invalidf("profiles", "is %.20q; use none, read or write", spec.Profiles)
	case !roleMaximum.Includes(spec.Profiles):
		return laureltype.Invalidf("profiles", "is %s, which exceeds the role %s; use read, or the role write", spec.Profiles, spec.Role)
	case !creator.Profiles.Includes(spec.Profiles):
		return laureltype.ErrForbidden.FieldErrorf("profiles", "a key can grant only its own access to profiles, which is %s", creator.Profiles)
	}
	return nil
}

// CreateKey creates a key on behalf of the admin key with creatorID.
func (k *Keyring) CreateKey(ctx context.Context, creatorID string, spec laureltype.KeySpec) (laureltype.NewKey, error) {
	creator, err := k.FindCaller(ctx, creatorID)
	if err != nil {
		return laureltype.NewKey{}, err
	}
	if err := cmp.Or(validateKeySpec(&spec), CheckGrant(creator, laureltype.RoleAdmin, spec.Boards), resolveProfileAccess(creator, &spec)); err != nil {
		return laureltype.NewKey{}, err
	}
	if err := k.checkKeyQuota(ctx, creatorID); err != nil {
		return laureltype.NewKey{}, err
	}
	spec.Boards = slices.Compact(slices.Sorted(slices.Values(spec.Boards)))
	key := laureltype.Key{ID: schema.NewID()[:keyIDLen], KeySpec: spec, MadeBy: creatorID, Created: clock.ToTime(k.deps.Clock.NextTimestamp())}
	secret := keyPrefix + key.ID + "_" + rand.Text()
	hash := sha256.Sum256([]byte(secret))
	stored := schema.StoredKey{Key: key, Hash: hash[:], TokenSecret: NewSigningSecret()}
	if err := k.updateKeys(ctx, []string{key.ID}, commit.SetTo(stored.Encode())); err != nil {
		return laureltype.NewKey{}, err
	}
	return laureltype.NewKey{Key: key, Secret: secret}, nil
}

func (k *Keyring) checkKeyQuota(ctx context.Context, creatorID string) error {
	const maxTenantKeys = maxKeys / TenantQuotaDivisor
	keys, err := k.refresh(ctx)
	if err != nil {
		return err
	}
	if len(keys.listDescendants(laureltype.AdminKeyID)) >= maxKeys {
		return laureltype.ErrTooLarge.Errorf("the store has reached its limit of %d keys; revoke some, and issue tokens to players instead", maxKeys)
	}
	if tenant := keys.findTenant(creatorID); tenant != "" && len(keys.listDescendants(tenant)) >= maxTenantKeys {
		return laureltype.ErrTooLarge.Errorf("board-scoped key %s has reached its limit of %d descendant keys; revoke some", tenant, maxTenantKeys)
	}
	return nil
}

// ListKeys returns the valid keys, oldest first.
func (k *Keyring) ListKeys(ctx context.Context) ([]laureltype.Key, error) {
	keys, err := k.refresh(ctx)
	if err != nil {
		return nil, err
	}
	list := []laureltype.Key{}
	for _, id := range keys.listDescendants(laureltype.AdminKeyID) {
		key := keys.byID[id].Key
		key.Boards = slices.Clone(key.Boards)
		list = append(list, key)
	}
	slices.SortFunc(list, func(a, b laureltype.Key) int {
		return cmp.Or(a.Created.Compare(b.Created), strings.Compare(a.ID, b.ID))
	})
	return list, nil
}

// RevokeKey deletes the key with id and its descendants, on behalf of the admin key with revokerID.
func (k *Keyring) RevokeKey(ctx context.Context, revokerID, id string) error {
	revoker, err := k.FindCaller(ctx, revokerID)
	if err != nil {
		return err
	}
	if err := CheckGrant(revoker, laureltype.RoleAdmin, revoker.Boards); err != nil {
		return err
	}
	if id == laureltype.AdminKeyID {
		return laureltype.Invalidf("id", "the admin key is a setting of the server; restart it with another, and if it has leaked, also revoke the keys, tokens and webhooks that it created")
	}
	keys, err := k.refresh(ctx)
	if err != nil {
		return err
	}
	if key := keys.byID[id]; key == nil || !revoker.CanAccessBoards(key.Boards) {
		return laureltype.ErrNotFound.Errorf("there is no key with that id; list the keys to find it")
	}
	// The first commit invalidates them all, because a key is valid only while its creator is.
	for ids := range slices.Chunk(append([]string{id}, keys.listDescendants(id)...), keysPerCommit) {
		if err := k.updateKeys(ctx, ids, commit.SetTo(nil)); err != nil {
			return err
		}
	}
	return nil
}

package laureltype

import (
	"slices"
	"time"
)

// Role is the set of operations that a key may perform on its boards.
type Role string

// The roles.
const (
	RoleRead  Role = "read"  // reads
	RoleWrite Role = "write" // also submits, entry data, entry removal and player tokens
	RoleAdmin Role = "admin" // every operation
	// RolePlayer is the role of a player token. A key never has it.
	RolePlayer Role = "player"
)

// keyRoles are the roles that a key can have, in ascending order of privilege.
var keyRoles = []Role{RoleRead, RoleWrite, RoleAdmin}

// Includes reports whether a key with role r has every permission of a key with role other. It is false
// if either is not a role that a key can have.
func (r Role) Includes(other Role) bool {
	requiredLevel := slices.Index(keyRoles, other)
	return requiredLevel >= 0 && slices.Index(keyRoles, r) >= requiredLevel
}

// ProfileAccess is what a key may do with profiles, which all boards share.
type ProfileAccess string

// The levels of access to profiles. With ProfilesNone, pages show only the spec's PublicFields of a profile.
const (
	ProfilesNone  ProfileAccess = "none"
	ProfilesRead  ProfileAccess = "read"
	ProfilesWrite ProfileAccess = "write"
)

// profileAccessLevels is in ascending order of privilege.
var profileAccessLevels = []ProfileAccess{ProfilesNone, ProfilesRead, ProfilesWrite}

// Includes reports whether a has every permission of other. It is false if either is not a level.
func (a ProfileAccess) Includes(other ProfileAccess) bool {
	requiredLevel := slices.Index(profileAccessLevels, other)
	return requiredLevel >= 0 && slices.Index(profileAccessLevels, a) >= requiredLevel
}

// AdminKeyID is the key id of the admin keys in a server's configuration. They can access every board, and
// are not saved in the store.
const AdminKeyID = "admin"

// Caller is the identity that a key or a player token authenticates. It must not be modified.
type Caller struct {
	// KeyID and Name identify the key. For a token, KeyID is the id of the key that issued it.
	KeyID string `json:"key_id"`
	Name  string `json:"name,omitempty"`
	Role  Role   `json:"role"`
	// Boards is nil if the caller can access all boards.
	Boards []string `json:"boards,omitempty"`
	// Profiles is set only for a key.
	Profiles ProfileAccess `json:"profiles,omitempty"`
	// Member, Scopes and Expires are set only for a token.
	Member  string    `json:"member,omitempty"`
	Scopes  []string  `json:"scopes,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
}

// CanAccessBoard reports whether the caller can access board.
func (c *Caller) CanAccessBoard(board string) bool {
	return c.Boards == nil || slices.Contains(c.Boards, board)
}

// CanAccessBoards reports whether the caller can access every one of boards. A nil slice means all boards.
func (c *Caller) CanAccessBoards(boards []string) bool {
	return c.Boards == nil || boards != nil && !slices.ContainsFunc(boards, func(board string) bool { return !c.CanAccessBoard(board) })
}

// KeySpec is the permissions of an API key.
type KeySpec struct {
	// Name is a human-readable label.
	Name string `json:"name,omitempty"`
	Role Role   `json:"role"`
	// Boards is nil for all boards. The boards do not have to exist yet.
	Boards []string `json:"boards,omitzero"`
	// Profiles cannot exceed the role, nor the access of the key's creator. It defaults to the most that
	// those allow for a key of all boards, and to ProfilesNone for a board-scoped key.
	Profiles ProfileAccess `json:"profiles,omitempty"`
}

// Key is the metadata of an API key, without its secret.
type Key struct {
	ID string `json:"id"`
	KeySpec
	// MadeBy is the id of the key that created this one. Revoking that key also revokes this one.
	MadeBy  string    `json:"made_by"`
	Created time.Time `json:"created"`
}

// NewKey is a newly created API key. The store saves only a hash of its Secret.
type NewKey struct {
	Key
	Secret string `json:"key"`
}

// TokenSpec is the permissions of a player token.
type TokenSpec struct {
	// Member is the only member that the token can submit for.
	Member string `json:"member"`
	// Boards are the boards that it can read and, if their guards set Players, submit to.
	Boards []string `json:"boards"`
	// Scopes are the scopes that it can submit to.
	Scopes []string `json:"scopes,omitempty"`
	// TTL is from 1s to 30d, and defaults to 1h.
	TTL Duration `json:"ttl,omitempty"`
}

// Token is a credential for the client of one player.
type Token struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

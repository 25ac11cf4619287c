package schema

import (
	"crypto/rand"

	"github.com/laurel/laurel/laureltype"
)

// StoredKey is a row of KeysTable. That of laureltype.AdminKeyID has only an ID and a TokenSecret.
type StoredKey struct {
	laureltype.Key
	// Hash is the SHA-256 of the key's secret.
	Hash []byte `json:"hash,omitempty"`
	// TokenSecret signs the player tokens that the key creates.
	TokenSecret []byte `json:"token_secret"`
}

// Encode returns the key's row.
func (k *StoredKey) Encode() []byte { return encodeJSON(k) }

// DecodeStoredKey decodes a row of KeysTable.
func DecodeStoredKey(row []byte) (StoredKey, error) { return decodeJSON[StoredKey](row, "a key") }

// AuditIDLen is the length of AuditKey.ID.
const AuditIDLen = 12

// AuditKey identifies an audit entry.
type AuditKey struct {
	// ID is the entry's time, inverted so that the newest sorts first, and four random bytes.
	ID string
	// Tenant is empty for a key of all boards.
	Tenant string
}

// NewAuditKey returns the key for a new entry.
func NewAuditKey(timestamp int64, tenant string) AuditKey {
	return AuditKey{ID: string(appendInt64s(nil, ^timestamp)) + rand.Text()[:AuditIDLen-8], Tenant: tenant}
}

// PrimaryKey returns the entry's key in AuditTable.
func (k AuditKey) PrimaryKey() string { return k.ID + k.Tenant }

// IndexKey returns the entry's key in AuditByTenantTable.
func (k AuditKey) IndexKey() string { return k.Tenant + k.ID }

// ParseAuditPrimaryKey undoes AuditKey.PrimaryKey.
func ParseAuditPrimaryKey(key []byte) AuditKey {
	return AuditKey{ID: string(key[:AuditIDLen]), Tenant: string(key[AuditIDLen:])}
}

// ParseAuditIndexKey undoes AuditKey.IndexKey.
func ParseAuditIndexKey(key []byte) AuditKey {
	split := len(key) - AuditIDLen
	return AuditKey{ID: string(key[split:]), Tenant: string(key[:split])}
}

// EncodeAuditEntry returns a row of AuditTable.
func EncodeAuditEntry(entry laureltype.AuditEntry) []byte { return encodeJSON(entry) }

// DecodeAuditEntry decodes a row of AuditTable.
func DecodeAuditEntry(row []byte) (laureltype.AuditEntry, error) {
	return decodeJSON[laureltype.AuditEntry](row, "an audit entry")
}

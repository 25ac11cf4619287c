package schema

import (
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"time"

	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// CatalogEntry is a row of BoardsTable. Package board explains how Version, Next and Deleting are used.
type CatalogEntry struct {
	BoardDefinition
	Version uint64 `json:"version"`
	// Next is a proposed definition that has yet to be accepted or rejected.
	Next *BoardDefinition `json:"next,omitempty"`
	// Force accepts Next even if it deletes or misstates data.
	Force    bool `json:"force,omitempty"`
	Deleting bool `json:"deleting,omitempty"`
	// DeletedAt is the time at which Deleting was set.
	DeletedAt time.Time `json:"deleted_at,omitzero"`

	// Name and Row are the key and the value that the entry was decoded from.
	Name string `json:"-"`
	Row  []byte `json:"-"`
}

// BoardDefinition is a spec and the identity of the shards that hold its data.
type BoardDefinition struct {
	// ID is random, so that a recreated board inherits nothing.
	ID   string          `json:"id"`
	Spec laureltype.Spec `json:"spec"`
	// Since has the time at which each period kind, and SinceMemberTTL, entered the spec.
	Since map[string]time.Time `json:"since"`
	// IncompleteKinds has the period kinds that were added when the board had entries.
	IncompleteKinds map[string]IncompleteKind `json:"incomplete_kinds,omitempty"`
	// HasBans is set permanently by the first ban. Until then, submits do not read BansTable.
	HasBans bool `json:"has_bans,omitempty"`
	// CounterEpoch increases with each spec change after which submits stop maintaining GuardCounters.
	CounterEpoch int `json:"lapses,omitempty"`
	// GainEpoch increases with each spec change that invalidates the gains in GuardCounters.
	GainEpoch int64 `json:"recounts,omitempty"`
	// PreviousRetentions are the earlier, longer values of remember_ids that still apply to some ids.
	PreviousRetentions []PreviousRetention `json:"promises,omitempty"`
	// WasSigned means that an earlier spec had guards.signed.
	WasSigned bool `json:"was_signed,omitempty"`
	// WriteLocked refuses writes during a copy.
	WriteLocked bool `json:"frozen,omitempty"`
	// Moved refuses submits and stops the closing of periods, because a copy in another store has replaced the board.
	Moved bool `json:"moved,omitempty"`
	// Partial marks the destination of a copy that has not finished.
	Partial bool `json:"partial,omitempty"`
}

// IncompleteKind is a period kind whose rankings lack some submits.
type IncompleteKind struct {
	// Since is the time from which they have every submit.
	Since time.Time `json:"since"`
	// RollupFrom is the kind from which package rollup has yet to compute the period that contains Since, or "".
	RollupFrom string `json:"rollup_from,omitempty"`
}

// SinceMemberTTL is the key in BoardDefinition.Since for the spec's member_ttl.
const SinceMemberTTL = "member_ttl"

// PreviousRetention is a remember_ids that has been shortened, and still applies to the ids accepted under it.
type PreviousRetention struct {
	Duration time.Duration `json:"keep"`
	// EndedAt is the latest store time at which such an id was accepted. It is 0 while the change is pending.
	EndedAt int64 `json:"ended,omitempty"`
}

// ShardNames returns the names of the board's shards.
func (d *BoardDefinition) ShardNames() []string { return store.GenerateShardNames(d.ID, d.Spec.Shards) }

// Encode returns the entry's row.
func (e *CatalogEntry) Encode() []byte { return encodeJSON(e) }

// DecodeCatalogEntry decodes the row of the board called name. The entry retains row.
func DecodeCatalogEntry(name string, row []byte) (*CatalogEntry, error) {
	entry := &CatalogEntry{Name: name, Row: row}
	err := jsonv2.Unmarshal(row, entry, storedJSON)
	if err == nil {
		// This also sets the defaults of fields that are newer than the row.
		entry.Spec, err = entry.Spec.Complete()
	}
	if err != nil {
		return nil, laureltype.ErrUnavailable.Errorf("board %q has a spec that this release cannot use (%v); upgrade Laurel", name, err)
	}
	return entry, nil
}

// DiscardedBoard is a row of DiscardedTable.
type DiscardedBoard struct {
	// ID is the row's key.
	ID         string `json:"-"`
	ShardCount int    `json:"shards"`
	// Name and DeletedAt are set if the board was deleted, and not just replaced by another definition.
	Name      string    `json:"name,omitempty"`
	DeletedAt time.Time `json:"deleted_at,omitzero"`
}

// Definition returns a definition with only the ID and the shard count.
func (d *DiscardedBoard) Definition() *BoardDefinition {
	return &BoardDefinition{ID: d.ID, Spec: laureltype.Spec{Shards: d.ShardCount}}
}

// EncodeDiscarded returns the row of DiscardedTable for a replaced definition, which is just its shard count.
func EncodeDiscarded(definition *BoardDefinition) []byte { return encodeJSON(definition.Spec.Shards) }

// EncodeDeleted returns the row of DiscardedTable for a deleted board.
func EncodeDeleted(entry *CatalogEntry) []byte {
	return encodeJSON(DiscardedBoard{ShardCount: entry.Spec.Shards, Name: entry.Name, DeletedAt: entry.DeletedAt})
}

// DecodeDiscarded decodes a row of DiscardedTable.
func DecodeDiscarded(row store.Row) (discarded DiscardedBoard, err error) {
	const description = "a deleted board's record"
	if jsontext.Value(row.Value).Kind() == '{' {
		discarded, err = decodeJSON[DiscardedBoard](row.Value, description)
	} else {
		discarded.ShardCount, err = decodeJSON[int](row.Value, description)
	}
	discarded.ID = string(row.Key)
	return discarded, err
}

// EncodeSpecFields returns the stored JSON of each field of spec, by name.
func EncodeSpecFields(spec *laureltype.Spec) map[string]jsontext.Value {
	fields, _ := decodeJSON[map[string]jsontext.Value](encodeJSON(spec), "a spec") // it was just encoded
	return fields
}

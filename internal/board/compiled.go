package board

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/key"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// Compiled is one version of a board, in the form that submits and reads use. It is immutable. Its times are
// Unix microseconds.
type Compiled struct {
	Name    string
	ID      string
	Version uint64
	// Spec is Definition.Spec.
	Spec       laureltype.Spec
	Definition schema.BoardDefinition
	// CatalogRow is the row of schema.BoardsTable that it was compiled from.
	CatalogRow []byte
	laureltype.CompiledSpec

	// Columns has one unnamed column on a board without columns.
	Columns []Column
	// ColumnOffset is the index of the first column among an entry's numbers. It is 1 if a formula or a scorer
	// computes the score, which then comes first, and otherwise 0.
	ColumnOffset int
	Layout       key.Layout
	RankStyle    rank.Style

	// Opens and Closes are the minimum and the maximum time if the spec has none.
	Opens, Closes int64
	// These are the spec's close_after, close_idle_scopes, keep, delete_after and member_ttl.
	CloseAfter, ScopeIdleTimeout, KeepInStore, DeleteAfter, MemberTTL time.Duration
	IDRetention                                                       RetentionPolicy

	// Shards reads the current state. QueryShards serves users' reads, and may be as stale as the Config allows.
	Shards, QueryShards rank.Shards
	// Handle and Queues are nil in the result of Catalog.Compile, which can read and commit directly, but not queue writes.
	Handle *Handle
	Queues *Queues

	catalog *Catalog
	// lastActivePeriods caches the last result of ActivePeriodsAt, which is nearly always right for the next call.
	lastActivePeriods atomic.Pointer[ActivePeriods]
}

// Column is one of the numbers that a submit specifies.
type Column struct {
	Name string
	// Field names the column in error messages.
	Field     string
	Op        laureltype.Op
	Decimals  int
	Direction key.Direction
}

var (
	orderDirections = map[laureltype.Order]key.Direction{laureltype.Desc: key.Descending, laureltype.Asc: key.Ascending}
	tieDirections   = map[laureltype.Ties]key.Direction{laureltype.Earliest: key.Ascending, laureltype.Latest: key.Descending}
	rankStyles      = map[laureltype.Ranks]rank.Style{laureltype.Unique: rank.Unique, laureltype.Shared: rank.Shared, laureltype.Dense: rank.Dense}
)

// Compile compiles entry without attaching it to a Handle.
func (c *Catalog) Compile(entry *schema.CatalogEntry) (*Compiled, error) {
	spec := &entry.Spec
	compiledSpec, err := laureltype.CompileSpec(spec)
	if err != nil {
		return nil, err
	}
	b := &Compiled{
		Name:             entry.Name,
		ID:               entry.ID,
		Version:          entry.Version,
		Spec:             *spec,
		Definition:       entry.BoardDefinition,
		CatalogRow:       entry.Row,
		CompiledSpec:     compiledSpec,
		RankStyle:        rankStyles[spec.Ranks],
		Opens:            clock.ToMicrosOr(spec.Opens, math.MinInt64),
		Closes:           clock.ToMicrosOr(spec.Closes, math.MaxInt64),
		CloseAfter:       parseValidDuration(spec.CloseAfter),
		ScopeIdleTimeout: parseValidDuration(spec.CloseIdleScopes),
		KeepInStore:      parseValidDuration(spec.Keep),
		DeleteAfter:      parseValidDuration(spec.DeleteAfter),
		MemberTTL:        parseValidDuration(spec.MemberTTL),
		IDRetention:      RetentionPolicy{parseValidDuration(spec.RememberIDs), entry.PreviousRetentions},
		Shards:           rank.Shards{Store: c.deps.Store, Names: entry.ShardNames(), Version: entry.Version},
		catalog:          c,
	}
	b.QueryShards = b.Shards
	b.QueryShards.Replica, b.QueryShards.MaxStaleness = c.deps.ReadFromReplicas, c.deps.MaxStaleness
	b.compileColumns()
	return b, nil
}

func (b *Compiled) compileColumns() {
	spec := &b.Spec
	for _, column := range spec.Columns {
		b.Columns = append(b.Columns, Column{column.Name, "values." + column.Name, column.Op, *column.Decimals, orderDirections[column.Order]})
	}
	if len(b.Columns) == 0 {
		b.Columns = []Column{{"", "score", spec.Op, spec.Decimals, orderDirections[spec.Order]}}
	}
	b.Layout = key.Layout{RankedCount: len(b.Columns), TieDirection: tieDirections[spec.Ties]}
	if spec.Formula != "" || spec.Scorer != "" {
		b.ColumnOffset = 1
		b.Layout.RankedCount, b.Layout.Directions = 1, []key.Direction{orderDirections[spec.Order]}
	}
	for _, column := range b.Columns {
		b.Layout.Directions = append(b.Layout.Directions, column.Direction)
		b.Layout.HasLastSet = b.Layout.HasLastSet || column.Op == laureltype.Set
	}
}

// HasColumns reports whether submits specify values, and not a score.
func (b *Compiled) HasColumns() bool { return len(b.Spec.Columns) > 0 }

// HasMemberTTL reports whether inactive members expire.
func (b *Compiled) HasMemberTTL() bool { return b.MemberTTL != laureltype.Forever }

// FindColumn returns the index of the column called name, or -1.
func (b *Compiled) FindColumn(name string) int {
	return slices.IndexFunc(b.Columns, func(column Column) bool { return column.Name == name })
}

// IsAscending reports whether lower scores rank first.
func (b *Compiled) IsAscending() bool { return b.Layout.Directions[0] == key.Ascending }

// ShardCount returns the number of shards.
func (b *Compiled) ShardCount() int { return len(b.Shards.Names) }

// ShardOf returns the index of the shard that has all the rows of member.
func (b *Compiled) ShardOf(member string) int { return rank.ShardIndex(member, b.ShardCount()) }

// Now returns the time of this process's clock.
func (b *Compiled) Now() int64 { return b.catalog.deps.Clock.NowMicros() }

// IsStale reports whether this process has loaded a later version. It requires a Handle.
func (b *Compiled) IsStale() bool { return b.Handle.Load() != b }

// CheckVersion returns a *store.VersionError unless this is the store's current version.
func (b *Compiled) CheckVersion(ctx context.Context) error {
	call := rank.NewCall()
	defer call.Release()
	return b.Shards.ReadShard(ctx, 0, call)
}

// CheckUnlocked returns ErrBusy while the board is being copied.
func (b *Compiled) CheckUnlocked() error {
	if b.Definition.WriteLocked {
		return laureltype.ErrBusy.Errorf("board %q is being copied; retry when the copy has finished", b.Name)
	}
	return nil
}

// CheckWritable is CheckUnlocked, and also returns an error if the board has moved or this process lacks its scorer.
func (b *Compiled) CheckWritable() error {
	if err := b.CheckUnlocked(); err != nil {
		return err
	}
	if b.Definition.Moved {
		return laureltype.ErrBusy.Errorf("board %q has moved to another store, and is read-only here; write to that store", b.Name)
	}
	return b.catalog.CheckScorer(b.Spec.Scorer)
}

// NewBannedError returns the error for a write by a banned member.
func (b *Compiled) NewBannedError(member string) error {
	return laureltype.ErrBanned.FieldErrorf("member", "%q is banned from board %q", member, b.Name)
}

// NewEventSwap returns the swap that inserts a new event of the board into the outbox.
func (b *Compiled) NewEventSwap(eventType laureltype.EventType, data laureltype.EventData) store.Swap {
	data.Board = b.Name
	timestamp := clock.ToTime(b.catalog.deps.Clock.NextTimestamp())
	return schema.NewOutboxSwap(laureltype.Event{ID: "evt_" + schema.NewID(), Type: eventType, Timestamp: timestamp, Data: data})
}

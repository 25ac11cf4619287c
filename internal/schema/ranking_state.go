package schema

import (
	"slices"
	"strings"

	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/store"
)

// Phase is a ranking's position in its lifecycle. Package lifecycle explains the transitions.
type Phase uint8

// The phases.
const (
	// PhaseAbsent means that the ranking was never written in the shard, or has been deleted.
	PhaseAbsent Phase = iota
	// PhaseOpen accepts writes.
	PhaseOpen
	// PhaseFenced refuses writes, and has no current copy in the archive.
	PhaseFenced
	// PhaseArchived has its entries both in the store and in the archive.
	PhaseArchived
	// PhaseEvicted has its entries only in the archive.
	PhaseEvicted
	// PhaseReloading is being copied back from the archive, for a late write.
	PhaseReloading
	// PhaseReloaded has all its entries in the store, and opens once every shard has.
	PhaseReloaded
	// PhaseDeleting is being deleted from the store and the archive.
	PhaseDeleting
)

// RankingState is the state of a ranking in one shard, and a row of StatesTable. Its times are by the
// store's clock.
//
// A period or a scope as a whole has one too, called a marker, which is only ever open or fenced.
type RankingState struct {
	Phase Phase
	// ForceClosed means closed regardless of the calendar: by View.Close, or for being idle.
	ForceClosed bool
	// ClosedManually means that View.Close named exactly this ranking, scope or period. Such a ranking stays
	// ForceClosed after its deletion, in PhaseAbsent.
	ClosedManually bool
	// WrittenWhileOpen means that its first write came before it closed.
	WrittenWhileOpen bool
	// Revised means that it was changed after it closed.
	Revised bool
	// EventPending means that it has closed, but that its rankings may not all be fenced and its period.closed
	// event is not yet in the outbox. A ranking has an event of its own only if it was closed by itself.
	EventPending bool
	// Reopened means that it has been opened again at least once since it was first fenced.
	Reopened bool
	// Revision increases with each fence. The sum over the shards identifies the copy in the archive.
	Revision int64
	ClosedAt int64
	// PhaseTime is, in PhaseOpen, the time until which a ranking stays open for late writes or a scope counts
	// as active. In later phases it is the time at which the phase began.
	PhaseTime int64
	// DueAt is the time of its next transition.
	DueAt int64
}

// An encoded RankingState is a byte for the phase, a byte of flags, and four integers.
const rankingStateLen = 2 + 4*8

const (
	flagForceClosed = 1 << iota
	flagRevised
	flagEventPending
	flagReopened
	flagClosedManually
	flagWrittenWhileOpen
)

// DecodeRankingState decodes a row of StatesTable. An empty row is the zero state.
func DecodeRankingState(row []byte) RankingState {
	if len(row) < rankingStateLen {
		return RankingState{}
	}
	flags := row[1]
	return RankingState{
		Phase:            Phase(row[0]),
		ForceClosed:      flags&flagForceClosed != 0,
		Revised:          flags&flagRevised != 0,
		EventPending:     flags&flagEventPending != 0,
		Reopened:         flags&flagReopened != 0,
		ClosedManually:   flags&flagClosedManually != 0,
		WrittenWhileOpen: flags&flagWrittenWhileOpen != 0,
		Revision:         readInt64(row, 2),
		ClosedAt:         readInt64(row, 10),
		PhaseTime:        readInt64(row, 18),
		DueAt:            readInt64(row, 26),
	}
}

// Encode returns the state's row, which is nil if there is nothing to record.
func (s RankingState) Encode() []byte {
	if s.Phase == PhaseAbsent && !s.ClosedManually {
		return nil
	}
	flags := encodeFlag(s.ForceClosed, flagForceClosed) | encodeFlag(s.Revised, flagRevised) |
		encodeFlag(s.EventPending, flagEventPending) | encodeFlag(s.Reopened, flagReopened) |
		encodeFlag(s.ClosedManually, flagClosedManually) | encodeFlag(s.WrittenWhileOpen, flagWrittenWhileOpen)
	row := append(make([]byte, 0, rankingStateLen), byte(s.Phase), flags)
	return appendInt64s(row, s.Revision, s.ClosedAt, s.PhaseTime, s.DueAt)
}

func encodeFlag(isSet bool, flag byte) byte {
	if isSet {
		return flag
	}
	return 0
}

// IsIn reports whether the state is in one of phases.
func (s RankingState) IsIn(phases ...Phase) bool { return slices.Contains(phases, s.Phase) }

// IsWritable reports whether entries may be written without reopening the ranking.
func (s RankingState) IsWritable() bool { return s.Phase <= PhaseOpen }

// IsEvicted reports whether the store lacks some or all of the ranking's entries.
func (s RankingState) IsEvicted() bool { return s.IsIn(PhaseEvicted, PhaseReloading, PhaseDeleting) }

// RankingKey returns the key in StatesTable of a ranking. A period's id, which has no slash, is the key of its
// marker. The key of a scope's marker is a slash and the scope.
func RankingKey(periodID, scope string) string { return periodID + "/" + scope }

// SplitRankingKey undoes RankingKey. ok is false for the key of a period's marker.
func SplitRankingKey(key string) (periodID, scope string, ok bool) { return strings.Cut(key, "/") }

// IsRankingKey reports whether a key of StatesTable is a ranking's, and not a marker's.
func IsRankingKey(key string) bool { return strings.Index(key, "/") > 0 }

// IsScopeKey reports whether a key of StatesTable is that of a scope's marker.
func IsScopeKey(key string) bool { return key[0] == '/' }

// FirstPeriodKey sorts after the keys of all scope markers, and before every period's id.
const FirstPeriodKey = string('/' + 1)

// Stage is the first byte of a row of ScheduleTable. It groups the states by the kind of work that is next.
type Stage byte

// The stages. Rankings before StageEvicted have entries in the store. Past StageOpen, only a process with
// the archive can advance a ranking, except to delete it.
const (
	StageOpen Stage = iota
	StageFenced
	StageArchived
	StageEvicted
	StageMarker
)

// SortKey returns the sort key at which the stage's rows start.
func (s Stage) SortKey() []byte { return []byte{byte(s)} }

// DecodeScheduleRow decodes a row of ScheduleTable.
func DecodeScheduleRow(row []byte) (stage Stage, dueAt int64) {
	return Stage(row[0]), readInt64(row, 1)
}

func (s RankingState) encodeScheduleRow(key string) []byte {
	stage := StageArchived
	switch {
	case s.Phase == PhaseAbsent:
		return nil
	case !IsRankingKey(key):
		stage = StageMarker
	case s.Phase == PhaseOpen:
		stage = StageOpen
	case s.Phase == PhaseFenced || s.Phase == PhaseDeleting:
		stage = StageFenced
	case s.Phase == PhaseEvicted:
		stage = StageEvicted
	}
	if stage >= StageEvicted && s.DueAt == clock.Never {
		return nil
	}
	return appendInt64s(stage.SortKey(), max(s.DueAt, 0))
}

func (s RankingState) encodeOpenScopeRow() []byte {
	if s.Phase == PhaseOpen {
		return PresenceRow
	}
	return nil
}

// NewStateSwaps returns the swaps that replace the state of key, and its rows in ScheduleTable and OpenScopesTable.
func NewStateSwaps(key string, old, next RankingState) []store.Swap {
	swaps := []store.Swap{
		{Table: StatesTable, Key: key, Old: old.Encode(), New: next.Encode()},
		{Table: ScheduleTable, Key: key, Old: old.encodeScheduleRow(key), New: next.encodeScheduleRow(key)},
	}
	if IsScopeKey(key) {
		swaps = append(swaps, store.Swap{Table: OpenScopesTable, Key: key, Old: old.encodeOpenScopeRow(), New: next.encodeOpenScopeRow()})
	}
	return swaps
}

// NewStateCheck returns a swap that writes nothing, and makes its commit conflict unless key is still in state.
func NewStateCheck(key string, state RankingState) store.Swap {
	row := state.Encode()
	return store.Swap{Table: StatesTable, Key: key, Old: row, New: row}
}

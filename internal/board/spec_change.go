package board

import (
	"bytes"
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/laurel/laurel/internal/period"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
)

// DeriveDefinition returns the successor of definition when its spec is replaced with spec at now.
func DeriveDefinition(definition schema.BoardDefinition, spec laureltype.Spec, now time.Time) schema.BoardDefinition {
	next := definition
	next.Spec, next.PreviousRetentions = spec, derivePreviousRetentions(&definition, &spec)
	next.WasSigned = hasBeenSigned(&definition)
	if definition.Spec.Shards != spec.Shards {
		next.ID = schema.NewID()
	}
	if definition.ID != "" {
		oldGuards, newGuards := compileValidSpec(&definition.Spec).Guards, compileValidSpec(&spec).Guards
		if MaintainsCounters(oldGuards) && !MaintainsCounters(newGuards) {
			next.CounterEpoch++
		}
		if old := identifyCountedNumber(&definition.Spec, oldGuards); old != "" && old != identifyCountedNumber(&spec, newGuards) {
			next.GainEpoch++
		}
	}
	tracked := slices.Clone(spec.Periods)
	if spec.MemberTTL != laureltype.Never {
		tracked = append(tracked, schema.SinceMemberTTL)
	}
	next.Since = map[string]time.Time{}
	for _, name := range tracked {
		next.Since[name] = cmp.Or(definition.Since[name], now.UTC())
	}
	next.IncompleteKinds = maps.Clone(definition.IncompleteKinds)
	maps.DeleteFunc(next.IncompleteKinds, func(kind string, _ schema.IncompleteKind) bool { return !slices.Contains(spec.Periods, kind) })
	for kind, incomplete := range next.IncompleteKinds {
		if !slices.Contains(spec.Periods, incomplete.RollupFrom) {
			next.IncompleteKinds[kind] = schema.IncompleteKind{Since: incomplete.Since}
		}
	}
	return next
}

// compileValidSpec compiles the result of Spec.Complete, which cannot fail.
func compileValidSpec(spec *laureltype.Spec) laureltype.CompiledSpec {
	compiled, _ := laureltype.CompileSpec(spec)
	return compiled
}

// HasRateLimits reports whether guards, which may be nil, limit a member's submits or gain within a window.
func HasRateLimits(guards *laureltype.CompiledGuards) bool {
	return guards != nil && (guards.MaxSubmits > 0 || !guards.MaxGain.IsZero())
}

// MaintainsCounters reports whether guards make every process maintain schema.GuardCounters. Otherwise only
// a process with a Config.Check does.
func MaintainsCounters(guards *laureltype.CompiledGuards) bool {
	return HasRateLimits(guards) || guards != nil && guards.Action == laureltype.Flag
}

// identifyCountedNumber identifies the number whose gains the guard counters hold, or returns "" if there is none.
func identifyCountedNumber(spec *laureltype.Spec, guards *laureltype.CompiledGuards) string {
	if !HasRateLimits(guards) {
		return ""
	}
	column := guards.Column
	if column == "" && spec.Formula == "" && spec.Scorer == "" && len(spec.Columns) > 0 {
		column = spec.Columns[0].Name
	}
	return column + ":" + strconv.Itoa(guards.Decimals)
}

// listChangedFields returns the JSON names of the fields in which two complete specs differ, in declaration order.
func listChangedFields(current, next *laureltype.Spec) (names []string) {
	currentFields, nextFields := schema.EncodeSpecFields(current), schema.EncodeSpecFields(next)
	for field := range reflect.TypeFor[laureltype.Spec]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !bytes.Equal(currentFields[name], nextFields[name]) {
			names = append(names, name)
		}
	}
	return names
}

// FindIncompatibleField returns a field whose change from current to next would reorder or reinterpret
// existing entries, or "" if there is none.
func FindIncompatibleField(current, next *laureltype.Spec) string {
	for _, field := range listChangedFields(current, next) {
		var incompatible bool
		switch field {
		case "op", "order", "decimals", "columns", "scorer", "ties", "shards":
			incompatible = true
		case "formula":
			before, after := compileValidSpec(current).Formula, compileValidSpec(next).Formula
			incompatible = before == nil || after == nil || before.String() != after.String()
		case "ranks":
			incompatible = next.Ranks == laureltype.Dense
		case "periods":
			incompatible = len(listRemovedPeriods(current, next)) > 0
		case "timezone", "reset_at", "week_start":
			incompatible = !slices.Equal(current.Periods, []string{"all"})
		case "league":
			incompatible = current.League != nil && next.League != nil && len(next.League.Divisions) < len(current.League.Divisions)
		case "opens":
			incompatible = shiftsSeasons(current, next)
		}
		if incompatible {
			return field
		}
	}
	return ""
}

func listRemovedPeriods(current, next *laureltype.Spec) []string {
	return slices.DeleteFunc(slices.Clone(current.Periods), func(kind string) bool { return slices.Contains(next.Periods, kind) })
}

// shiftsSeasons reports whether next moves the boundaries of the seasons of current, which count from opens.
func shiftsSeasons(current, next *laureltype.Spec) bool {
	before, after, opens := compileValidSpec(current), compileValidSpec(next), current.Opens.UnixMicro()
	return slices.ContainsFunc(before.Kinds, func(kind period.Kind) bool {
		return kind.Unit == period.Season && (next.Opens.IsZero() || before.Calendar.PeriodAt(kind, opens) != after.Calendar.PeriodAt(kind, opens))
	})
}

// InheritSecret gives a signed spec without a secret that of entry, which is nil for a new board.
func InheritSecret(spec *laureltype.Spec, entry *schema.CatalogEntry) error {
	if spec.Guards == nil || !spec.Guards.Signed || spec.Guards.Secret != "" {
		return nil
	}
	if entry == nil || entry.Spec.Guards == nil || entry.Spec.Guards.Secret == "" {
		return laureltype.Invalidf("guards.secret", "is missing, and signed requires it; specify at least %d random bytes", laureltype.MinSecretBytes)
	}
	spec.Guards = new(*spec.Guards)
	spec.Guards.Secret = entry.Spec.Guards.Secret
	return nil
}

// WithoutSecret returns a copy of spec that is safe to show.
func WithoutSecret(spec laureltype.Spec) laureltype.Spec {
	if spec.Guards != nil {
		spec.Guards = new(*spec.Guards)
		spec.Guards.Secret = ""
	}
	return spec
}

// parseValidDuration parses a duration of a complete spec, which cannot fail.
func parseValidDuration(duration laureltype.Duration) time.Duration {
	parsed, _ := duration.Parse()
	return parsed
}

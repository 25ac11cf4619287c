package laureltype

import (
	"cmp"
	"context"
	"time"
)

// Action determines what happens to a submit that violates a guard.
type Action string

// The guard actions.
const (
	Hold   Action = "hold"   // queue it for review without changing any ranking
	Refuse Action = "refuse" // reject it with ErrGuard
	Flag   Action = "flag"   // apply it, and queue it for review
)

// PerPeriod is the Guards.Window that spans one period of the board's first period kind.
const PerPeriod Duration = "period"

// Guards are checks on every submit. Their counters commit atomically with the score, so they are enforced
// across processes and within batches. Held and refused submits do not count toward the limits, and imports
// and rebuilds bypass the guards.
type Guards struct {
	// Column is the column that the guards check. It defaults to the score.
	Column string `json:"column,omitempty"`
	// Min and Max bound the number in a single submit.
	Min Number `json:"min,omitzero"`
	Max Number `json:"max,omitzero"`
	// MaxGain limits how much a member's number may improve within the Window. Losses do not offset gains.
	// It is measured in the first ranking that a submit writes to and, if the member is new to that ranking
	// or it is a scope, in the other rankings too.
	MaxGain Number `json:"max_gain,omitzero"`
	// MaxSubmits limits the number of submits by a member within the Window.
	MaxSubmits int `json:"max_submits,omitempty"`
	// Window is a duration, measured by arrival time, or PerPeriod, which is the default.
	Window Duration `json:"window,omitempty"`
	// Action defaults to Hold. A submit with an invalid fingerprint is always refused.
	Action Action `json:"action,omitempty"`

	// Signed requires every submit to have an ID, and a Fingerprint computed with the Secret. See Sign.
	Signed bool `json:"signed,omitempty"`
	// Secret has at least 16 bytes. Reads never return it, and a spec that omits it keeps the board's
	// current secret.
	Secret string `json:"secret,omitempty"`
	// Players allows submits with player tokens.
	Players bool `json:"players,omitempty"`
}

// Check is a user-defined guard. It runs before the submit is queued, and may run again if the submit is
// repeated. An error rejects the submit with ErrUnavailable, unless it is an *Error.
type Check func(ctx context.Context, board string, s Submission) (Verdict, error)

// Verdict is the result of a Check. The zero value accepts the submit.
type Verdict struct {
	Action Action
	Reason string
}

// CompiledGuards is Guards with its bounds converted to the units of the checked number.
type CompiledGuards struct {
	*Guards
	// NumberIndex is the index of the checked number among an entry's numbers, in which a derived score
	// precedes the columns. Decimals is its number of decimal places.
	NumberIndex, Decimals int
	// Field is the name of the checked number in error messages: score or values.NAME.
	Field string
	// MinUnits, MaxUnits and MaxGainUnits are 0 if the corresponding bound is missing.
	MinUnits, MaxUnits, MaxGainUnits int64
	// WindowLength is 0 for PerPeriod.
	WindowLength time.Duration
}

func (s *Spec) normalizeGuards() error {
	if s.Guards == nil {
		return nil
	}
	guards := new(*s.Guards)
	s.Guards, guards.Window = guards, cmp.Or(guards.Window, PerPeriod)
	if guards.Window != PerPeriod {
		if err := normalizeDuration("guards.window", &guards.Window, ""); err != nil || guards.Window == Never || guards.Window == zeroDuration {
			return Invalidf("guards.window", "is not a positive duration; use a value such as 90s or 1h, or period")
		}
	}
	switch {
	case guards.MaxSubmits < 0:
		return Invalidf("guards.max_submits", "is %d; use 1 or more", guards.MaxSubmits)
	case guards.MaxGain.Compare(Int(0)) < 0:
		return Invalidf("guards.max_gain", "is %s; specify the maximum improvement, which is 0 or more", guards.MaxGain)
	case !guards.Min.IsZero() && !guards.Max.IsZero() && guards.Min.Compare(guards.Max) > 0:
		return Invalidf("guards.min", "%s is greater than max, %s; swap them", guards.Min, guards.Max)
	case guards.Secret != "" && !guards.Signed:
		return Invalidf("guards.secret", "is only used for fingerprints; set signed to true, or omit it")
	case guards.Secret != "" && (len(guards.Secret) < MinSecretBytes || ValidateText("", guards.Secret, MaxID) != nil):
		// The error from ValidateText is discarded because it would quote the secret.
		return Invalidf("guards.secret", "must be %d-%d bytes of random text", MinSecretBytes, MaxID)
	}
	_, err := s.compileGuards()
	return cmp.Or(err, NormalizeChoice("guards.action", &guards.Action, Hold, Refuse, Flag))
}

// compileGuards returns nil if the spec has no guards.
func (s *Spec) compileGuards() (*CompiledGuards, error) {
	if s.Guards == nil {
		return nil, nil
	}
	compiled := &CompiledGuards{Guards: s.Guards, Decimals: s.getScoreDecimals(), Field: "score"}
	compiled.WindowLength, _ = compiled.Window.Parse() // PerPeriod does not parse, which leaves 0
	if name := compiled.Column; name != "" {
		index := s.findColumn(name)
		if index < 0 {
			return nil, Invalidf("guards.column", "the board has no column %.70q; specify one of its columns, or omit it", name)
		}
		compiled.NumberIndex, compiled.Decimals, compiled.Field = index, *s.Columns[index].Decimals, "values."+name
		if s.hasDerivedScore() {
			compiled.NumberIndex++
		}
	}
	for _, bound := range []struct {
		field  string
		number Number
		units  *int64
	}{
		{"guards.min", compiled.Min, &compiled.MinUnits},
		{"guards.max", compiled.Max, &compiled.MaxUnits},
		{"guards.max_gain", compiled.MaxGain, &compiled.MaxGainUnits},
	} {
		if bound.number.IsZero() {
			continue
		}
		var err error
		if *bound.units, err = bound.number.ToUnits(bound.field, compiled.Decimals); err != nil {
			return nil, err
		}
	}
	return compiled, nil
}

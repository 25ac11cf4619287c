package laureltype

import (
	"fmt"
	"slices"
)

// percentDecimals is the maximum number of decimal places of Tier.TopPercent.
const percentDecimals = 6

// WholeShare is the CompiledTier.Share that stands for 100%.
const WholeShare = 100_000_000

// Tier is a label for the entries that meet a condition. Exactly one of Top, TopPercent and Score is set.
type Tier struct {
	Name string `json:"name"`
	// Top matches ranks up to and including this one.
	Top int `json:"top,omitempty"`
	// TopPercent matches ranks up to ceil(total x TopPercent / 100).
	TopPercent Number `json:"top_percent,omitzero"`
	// Score matches this score or a better one.
	Score Number `json:"score,omitzero"`
}

// CompiledTier is a Tier in integer units. The condition is Top or Share if one of them is not 0, and
// otherwise Score.
type CompiledTier struct {
	Name string
	Top  int
	// Share is a fraction of WholeShare, and Score is in the units of the board's score.
	Share, Score int64
}

func (s *Spec) normalizeTiers() error {
	if s.Tiers = slices.Clone(s.Tiers); len(s.Tiers) > maxTiers {
		return Invalidf("tiers", "has %d items; specify at most %d", len(s.Tiers), maxTiers)
	}
	_, err := s.compileTiers()
	return err
}

func (s *Spec) compileTiers() ([]CompiledTier, error) {
	var tiers []CompiledTier
	for i, tier := range s.Tiers {
		compiled, err := compileTier(fmt.Sprintf("tiers[%d]", i), tier, s.getScoreDecimals())
		if err != nil {
			return nil, err
		}
		tiers = append(tiers, compiled)
	}
	return tiers, nil
}

func compileTier(field string, tier Tier, scoreDecimals int) (compiled CompiledTier, err error) {
	compiled = CompiledTier{Name: tier.Name, Top: tier.Top}
	conditionCount := 0
	for _, isSet := range []bool{tier.Top != 0, !tier.TopPercent.IsZero(), !tier.Score.IsZero()} {
		if isSet {
			conditionCount++
		}
	}
	switch {
	case conditionCount != 1:
		return compiled, Invalidf(field, "has %d of top, top_percent and score; specify exactly one", conditionCount)
	case tier.Top < 0:
		return compiled, Invalidf(field+".top", "is %d; use 1 or more", tier.Top)
	case !tier.Score.IsZero():
		if compiled.Score, err = tier.Score.ToUnits(field+".score", scoreDecimals); err != nil {
			return compiled, err
		}
	case tier.Top == 0:
		if compiled.Share, _ = tier.TopPercent.Units(percentDecimals); compiled.Share <= 0 || compiled.Share > WholeShare {
			return compiled, Invalidf(field+".top_percent", "is %s; use more than 0 and at most 100, with up to %d decimals", tier.TopPercent, percentDecimals)
		}
	}
	return compiled, ValidateText(field+".name", tier.Name, maxNameBytes)
}

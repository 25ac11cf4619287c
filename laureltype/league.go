package laureltype

import (
	"slices"

	"github.com/laurel/laurel/internal/period"
)

// League splits the overall ranking of each period into groups. A member's first submit in a period assigns
// them to the first group of their division that is not full. New members start in the lowest division.
type League struct {
	// Divisions are the names of the divisions, lowest first.
	Divisions []string `json:"divisions"`
	// Size, 1-1,000, is the maximum number of members in a group.
	Size int `json:"size"`
	// Promote and Demote are the numbers of members at the top and at the bottom of a group who move up
	// and down a division.
	Promote int `json:"promote"`
	Demote  int `json:"demote"`
}

// Zone is the change of division that results from a member's position in a group.
type Zone string

// The zones. Promotion takes precedence over demotion, and a move beyond the highest or lowest division
// is Stay.
const (
	Promote Zone = "promote"
	Demote  Zone = "demote"
	Stay    Zone = "stay"
)

// GroupPage is one complete group of a league. Its ranks and its total are relative to the group.
type GroupPage struct {
	Page
	Division string `json:"division"`
	// Group is the number of the group within the division, starting at 1.
	Group int `json:"group"`
}

func (s *Spec) normalizeLeague() error {
	if s.League == nil {
		return nil
	}
	league := new(*s.League)
	league.Divisions, s.League = slices.Clone(league.Divisions), league
	_, kinds, _ := s.compileCalendar() // already validated by normalizeCalendar
	switch {
	case len(kinds) != 1 || kinds[0].Unit == period.Rolling:
		return Invalidf("league", "requires a board with exactly one period kind, which is not rolling, such as week")
	case len(league.Divisions) == 0 || len(league.Divisions) > MaxDivisions:
		return Invalidf("league.divisions", "has %d items; specify 1-%d names, lowest first", len(league.Divisions), MaxDivisions)
	case league.Size < 1 || league.Size > maxGroupSize:
		return Invalidf("league.size", "is %d; use 1-%d", league.Size, maxGroupSize)
	case league.Promote < 0 || league.Promote > league.Size:
		return Invalidf("league.promote", "is %d; use 0-%d", league.Promote, league.Size)
	case league.Demote < 0 || league.Demote > league.Size:
		return Invalidf("league.demote", "is %d; use 0-%d", league.Demote, league.Size)
	}
	for i, name := range league.Divisions {
		if err := ValidateText("league.divisions", name, maxNameBytes); err != nil {
			return err
		}
		if slices.Contains(league.Divisions[:i], name) {
			return Invalidf("league.divisions", "%q is a duplicate; use a unique name for each division", name)
		}
	}
	return nil
}

// Package query implements the reads of a ranking: pages, a member's standing, friends, statistics, history
// and league groups.
//
// Every read has the same steps:
//
//  1. board.View.Read resolves the ranking and supplies a board.Reader, which reads the store or the archive.
//  2. Package rank turns the request into seeks on the ranking's sort order, which one snapshot of each shard answers.
//  3. The rows are decoded and, if the view asks for them, profiles are attached.
package query

import (
	"fmt"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/profile"
	"github.com/laurel/laurel/laureltype"
)

// Deps are the dependencies of a Service.
type Deps struct {
	Profiles *profile.Service
	Clock    *clock.Clock
}

// Service answers reads.
type Service struct{ deps Deps }

// NewService returns a Service.
func NewService(deps Deps) *Service { return &Service{deps} }

// pointersTo returns a pointer to each of entries.
func pointersTo(entries []laureltype.Entry) []*laureltype.Entry {
	pointers := make([]*laureltype.Entry, len(entries), len(entries)+1)
	for i := range entries {
		pointers[i] = &entries[i]
	}
	return pointers
}

func newMemberNotFoundError(reader *board.Reader, member string) error {
	location := "period " + reader.Ranking.Period.ID
	if reader.Ranking.Scope != "" {
		location += fmt.Sprintf(", scope %q", reader.Ranking.Scope)
	}
	return laureltype.ErrMemberNotFound.Errorf("%q has no entry on board %q in %s", member, reader.Board.Name, location)
}

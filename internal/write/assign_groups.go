package write

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/query"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
)

// errAssignmentConflict means that another process changed the rows that a batch of assignments was computed from.
var errAssignmentConflict = errors.New("the league's assignments changed")

// promotionResults maps a schema.PromotionResultKey to its row.
type promotionResults map[string]schema.PromotionResult

// assignGroups sets the group of each of requests, which are for one board version, in one commit. The same
// commit fixes the promotion results of the members' last groups.
func assignGroups(ctx context.Context, queue *commit.Queue, requests []*assignmentRequest) error {
	b, members := requests[0].board, make([]string, len(requests))
	for i, request := range requests {
		members[i] = request.member
	}
	lastAssignments, err := b.GetRows(ctx, 0, schema.LastAssignmentsTable, members...)
	if err != nil {
		return err
	}
	for i, request := range requests {
		request.last = lastAssignments[i]
	}
	promotions, err := loadPromotionResults(ctx, b, requests)
	if err != nil {
		return err
	}
	mutation := b.NewMutation("", rowsPerAssignment*len(requests), func(tx *commit.Tx) func() error {
		tx.DisableSpeculation()
		lastRows, assignSteps := make([]commit.RowRef, len(requests)), make([]func(), len(requests))
		for i, request := range requests {
			lastRows[i] = tx.DeclareRow(schema.LastAssignmentsTable, request.member)
			assignSteps[i] = request.planAssignment(tx, lastRows[i], promotions)
		}
		promotionRows := make(map[string]commit.RowRef, len(promotions))
		for key := range promotions {
			promotionRows[key] = tx.DeclareRow(schema.LeagueGroupsTable, key)
		}
		return func() error {
			for i, row := range lastRows {
				if !bytes.Equal(tx.Get(row), requests[i].last) {
					return errAssignmentConflict
				}
			}
			for key, row := range promotionRows {
				if tx.Exists(row) && !bytes.Equal(tx.Get(row), promotions[key]) {
					return errAssignmentConflict
				}
			}
			for key, row := range promotionRows {
				tx.Set(row, promotions[key])
			}
			for _, assign := range assignSteps {
				assign()
			}
			return nil
		}
	})
	// Submits that the DB's limiter has already admitted wait for this, so it must not depend on that limiter.
	return queue.Run(ctx, commit.NewLimiter(), mutation)
}

// getPromotionKey returns the key of the promotion result that decides the member's division, or "" if there is none.
func (r *assignmentRequest) getPromotionKey() string {
	if len(r.last) == 0 || r.last.PeriodStart() >= r.period.Start {
		return ""
	}
	return schema.PromotionResultKey(r.last.PeriodID(), r.last.Group())
}

// loadPromotionResults returns the promotion results of the members' last groups, and computes those that are
// not stored yet. It sets promotionErr on each request whose result cannot be computed.
func loadPromotionResults(ctx context.Context, b *board.Compiled, requests []*assignmentRequest) (promotionResults, error) {
	var keys []string
	var lastAssignments []schema.LastAssignment
	for _, request := range requests {
		if key := request.getPromotionKey(); key != "" && !slices.Contains(keys, key) {
			keys, lastAssignments = append(keys, key), append(lastAssignments, request.last)
		}
	}
	rows, err := b.GetRows(ctx, 0, schema.LeagueGroupsTable, keys...)
	if err != nil {
		return nil, err
	}
	// One failure applies to all the groups of a period, because each attempt could take an SQL timeout.
	promotions, errsByPeriod := promotionResults{}, map[string]error{}
	for i, key := range keys {
		switch periodID := lastAssignments[i].PeriodID(); {
		case rows[i] != nil:
			promotions[key] = rows[i]
		case errsByPeriod[periodID] == nil:
			if result, err := computePromotionResult(ctx, b, periodID, lastAssignments[i].Group()); err != nil {
				errsByPeriod[periodID] = err
			} else {
				promotions[key] = result
			}
		}
	}
	for _, request := range requests {
		request.promotionErr = nil
		key := request.getPromotionKey()
		if _, found := promotions[key]; key != "" && !found {
			request.promotionErr = errsByPeriod[request.last.PeriodID()]
		}
	}
	return promotions, nil
}

// computePromotionResult returns the promotions and demotions that a group's current standings give.
func computePromotionResult(ctx context.Context, b *board.Compiled, periodID string, group schema.GroupID) (schema.PromotionResult, error) {
	overall := b.ParseRankingKey(schema.RankingKey(periodID, ""))
	if overall == nil {
		return nil, nil
	}
	reader := b.NewReader(overall)
	defer reader.Release()
	entries, err := query.ReadGroupEntries(ctx, reader, group)
	if errors.Is(err, system.ErrNoArchive) {
		return nil, laureltype.ErrUnavailable.Wrap(fmt.Errorf("assigning a member to a group requires their last group, and %w", err))
	}
	return schema.NewPromotionResult(entries), err
}

var divisionChangeByZone = map[laureltype.Zone]int{laureltype.Promote: 1, laureltype.Demote: -1}

// planAssignment declares the rows of one assignment, and returns the function that makes it. lastRow is the
// member's row of schema.LastAssignmentsTable.
func (r *assignmentRequest) planAssignment(tx *commit.Tx, lastRow commit.RowRef, promotions promotionResults) (assign func()) {
	if r.promotionErr != nil {
		return func() {}
	}
	league, division := r.board.Spec.League, 0
	if len(r.last) > 0 {
		if r.last.PeriodID() == r.period.ID {
			return func() { r.group = r.last.Group() }
		}
		division = r.last.Group().Division(league)
	}
	if key := r.getPromotionKey(); key != "" {
		division += divisionChangeByZone[promotions[key].FindZone(r.member)]
		division = min(max(division, 0), len(league.Divisions)-1)
	}
	openGroupRow := tx.DeclareRow(schema.LeagueGroupsTable, schema.OpenGroupKey(r.period.ID, division))
	return func() {
		openGroup := schema.DecodeOpenGroup(tx.Get(openGroupRow))
		if openGroup.MemberCount >= int64(league.Size) {
			openGroup = schema.OpenGroup{Index: openGroup.Index + 1}
		}
		openGroup.MemberCount++
		r.group = schema.NewGroupID(division, openGroup.Index)
		tx.Set(openGroupRow, openGroup.Encode())
		if len(r.last) == 0 || r.last.PeriodStart() < r.period.Start {
			tx.Set(lastRow, schema.NewLastAssignment(r.group, r.period))
		}
	}
}

// Package demo populates a DB with sample boards, and simulates players who keep submitting scores.
package demo

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel"
)

const (
	historyDuration = 12 * 7 * 24 * time.Hour
	tickInterval    = 200 * time.Millisecond
)

// Simulation generates the submits of simulated players and sends them to a DB.
type Simulation struct {
	db      *laurel.DB
	random  *rand.Rand
	players []*player
	// live is set once the history has been written.
	live bool
}

// DescribeBoards returns the name and description of each board, one per line.
func DescribeBoards() string {
	var lines strings.Builder
	for _, definition := range demoBoards {
		fmt.Fprintf(&lines, "  %-13s %s\n", definition.name, definition.description)
	}
	return lines.String()
}

// NewSimulation creates the boards, twelve weeks of history, two pending reviews and the players' profiles.
func NewSimulation(ctx context.Context, db *laurel.DB) (*Simulation, error) {
	sim := &Simulation{db: db, random: rand.New(rand.NewPCG(7, 7))}
	sim.players = newPlayers(sim.random)
	for _, definition := range demoBoards {
		if _, err := db.EnsureBoard(ctx, definition.name, definition.spec); err != nil {
			return nil, err
		}
		for _, week := range sim.generateHistory(definition) {
			if err := sim.submitBatch(ctx, definition.name, week); err != nil {
				return nil, err
			}
		}
	}
	sim.live = true
	for _, c := range cheaters[:2] {
		if err := sim.submitBatch(ctx, guardedBoard, []laurel.Submission{c.newSubmission()}); err != nil {
			return nil, err
		}
	}
	// Concurrent profile writes share disk syncs.
	var group errgroup.Group
	for _, p := range sim.players {
		group.Go(func() error { return db.SetProfile(ctx, p.member, encodeObject("name", p.name, "country", p.country)) })
	}
	return sim, group.Wait()
}

// generateHistory returns one batch of submits per week, because a league assigns groups from the previous week's
// results.
func (sim *Simulation) generateHistory(definition demoBoard) (weeks [][]laurel.Submission) {
	now, lastWeek := time.Now().UTC(), 0
	for i := range definition.historyRounds {
		roundTime := now.Add(-historyDuration / time.Duration(definition.historyRounds) * time.Duration(definition.historyRounds-i))
		if _, week := roundTime.ISOWeek(); week != lastWeek {
			weeks, lastWeek = append(weeks, nil), week
		}
		for _, submission := range definition.generateRound(sim) {
			submission.Time, submission.Backfill = roundTime, true
			weeks[len(weeks)-1] = append(weeks[len(weeks)-1], submission)
		}
	}
	var current []laurel.Submission
	// Some submits have the current time, so that a period that has just begun also has entries.
	for range definition.historyRounds / 50 {
		current = append(current, definition.generateRound(sim)...)
	}
	return append(weeks, current)
}

// Run submits scores on every tick until ctx is done.
func (sim *Simulation) Run(ctx context.Context) error {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		// Other errors are ignored: they mean that the user has changed a board or banned a player.
		if err := sim.runTick(context.WithoutCancel(ctx)); errors.Is(err, laurel.ErrUnavailable) {
			return err
		}
	}
}

func (sim *Simulation) runTick(ctx context.Context) (err error) {
	for _, definition := range demoBoards {
		if sim.random.Float64() < definition.roundProbability {
			err = errors.Join(err, sim.submitBatch(ctx, definition.name, definition.generateRound(sim)))
		}
	}
	if sim.random.Float64() < cheatProbability {
		err = errors.Join(err, sim.submitCheat(ctx))
	}
	return err
}

func (sim *Simulation) submitBatch(ctx context.Context, name string, submissions []laurel.Submission) error {
	board, err := sim.db.Board(ctx, name)
	if err != nil {
		return err
	}
	outcomes, err := board.SubmitBatch(ctx, submissions)
	for _, outcome := range outcomes {
		if outcome.Err != nil {
			return outcome.Err
		}
	}
	return err
}

// encodeObject returns the JSON object with the alternating names and values in pairs. They all come from this
// package and need no escaping.
func encodeObject(pairs ...string) jsontext.Value {
	var fields []string
	for i := 0; i < len(pairs); i += 2 {
		fields = append(fields, `"`+pairs[i]+`":"`+pairs[i+1]+`"`)
	}
	return jsontext.Value("{" + strings.Join(fields, ",") + "}")
}

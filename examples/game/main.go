// Command game plays a weekly league on a simulated clock, and pays each week's rewards when it closes.
//
//	go run ./examples/game -dir /tmp/game -pause 300ms
//
// Kill it at any moment and run it again: every reward is paid, and none twice.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/store/embedded"
)

const week = 7 * 24 * time.Hour

var (
	firstMonday = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	players     = []string{"ant", "bee", "cat", "doe", "eel", "fox", "gnu", "hen"}

	weekly = laurel.Spec{
		Op: laurel.Add, Periods: []string{"week"},
		Tiers:  []laurel.Tier{{Name: "champion", Top: 1}, {Name: "contender", TopPercent: laurel.Int(50)}},
		League: &laurel.League{Divisions: []string{"bronze", "silver", "gold"}, Size: 4, Promote: 1, Demote: 1},
	}
	tierCoins = map[string]int{"champion": 100, "contender": 30}
	zoneCoins = map[laurel.Zone]int{laurel.Promote: 50}
)

type game struct {
	db    *laurel.DB
	board *laurel.Board
	bank  *bank
	pause time.Duration
	clock atomic.Int64
}

func main() {
	dir := flag.String("dir", filepath.Join(os.TempDir(), "laurel-game"), "the `directory` for the game's data")
	weeks := flag.Int("weeks", 3, "play until so many weeks have closed")
	pause := flag.Duration("pause", 0, "wait after each payment, to leave time to kill the game")
	flag.Parse()
	g := &game{pause: *pause}
	if err := g.run(context.Background(), *dir, *weeks); err != nil {
		log.Fatal(err)
	}
}

// onEvent gets each event at least once: if the game crashes while handling it, the event is redelivered.
func (g *game) onEvent(ctx context.Context, event laurel.Event) error {
	if event.Type != laurel.PeriodClosed {
		return nil
	}
	final := g.board.Period(event.Data.Period)
	for entry, err := range final.All(ctx) {
		if err != nil {
			return err
		}
		group, err := final.League(ctx, entry.Member)
		if err != nil {
			return err
		}
		coins := tierCoins[entry.Tier] + zoneCoins[group.Me.Zone]
		if coins == 0 {
			continue
		}
		if paid, err := g.bank.payOnce(ctx, event.Data.Period, entry.Member, coins); err != nil {
			return err
		} else if paid {
			fmt.Printf("paid %s %3d coins for %s: rank %d, %s, %s\n", entry.Member, coins, event.Data.Period, entry.Rank, group.Division, group.Me.Zone)
			time.Sleep(g.pause)
		}
	}
	return nil
}

func (g *game) run(ctx context.Context, dir string, weeks int) (err error) {
	st, err := embedded.Open(filepath.Join(dir, "boards"), embedded.WithClock(g.now))
	if err != nil {
		return err
	}
	// A real game leaves out Now and Manual, and never calls Maintain: periods close in the background.
	if g.db, err = laurel.Open(ctx, st, laurel.Config{OnEvent: g.onEvent, Now: g.now, Manual: true}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.db.Close()) }()
	if g.bank, err = openBank(ctx, filepath.Join(dir, "bank.db")); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.bank.Close()) }()

	// A restart takes a minute, by which time the leases of the crashed process have expired.
	if err := g.advanceClock(ctx, time.Minute); err != nil {
		return err
	}
	if g.board, err = g.db.EnsureBoard(ctx, "weekly", weekly); err != nil {
		return err
	}
	for {
		if err := g.db.Maintain(ctx); err != nil {
			return err
		}
		played := g.now().Sub(firstMonday)
		if int(played/week) >= weeks {
			return g.bank.printWallets(ctx)
		}
		if err := g.playWeek(ctx, uint64(played/week)); err != nil {
			return err
		}
		// A period closes an hour after its end.
		if err := g.advanceClock(ctx, week-played%week+2*time.Hour); err != nil {
			return err
		}
	}
}

// playWeek submits a week's matches. Their ids make replaying a week after a crash idempotent.
func (g *game) playWeek(ctx context.Context, number uint64) error {
	luck := rand.New(rand.NewPCG(number, 0))
	for match := range 3 {
		for _, player := range players {
			s := laurel.Submission{Member: player, Score: laurel.Int(luck.Int64N(1000)), ID: fmt.Sprintf("week-%d-match-%d", number, match)}
			if _, err := g.board.Submit(ctx, s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *game) now() time.Time { return firstMonday.Add(time.Duration(g.clock.Load())) }

// advanceClock advances the simulated clock.
func (g *game) advanceClock(ctx context.Context, d time.Duration) error {
	var elapsed int64
	err := g.bank.QueryRowContext(ctx, `INSERT INTO clock VALUES (1, ?1) ON CONFLICT DO UPDATE SET elapsed = elapsed + ?1 RETURNING elapsed`, int64(d)).Scan(&elapsed)
	g.clock.Store(elapsed)
	return err
}

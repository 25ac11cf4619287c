package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/store/embedded"
)

const schema = `
	CREATE TABLE IF NOT EXISTS ledger (id TEXT, customer TEXT, points INTEGER NOT NULL, at TEXT NOT NULL, PRIMARY KEY (customer, id))`

// monthlyPoints gives finished entries, not events: one row for each customer and month.
const monthlyPoints = `
	SELECT customer AS member, substr(at, 1, 7) AS period, SUM(points) AS score, MAX(at) AS time
	FROM ledger GROUP BY customer, period`

// ledgerTime has a fixed width, so that MAX finds the latest.
const ledgerTime = "2006-01-02T15:04:05.000000Z"

const shown = 100

type shop struct {
	now    func() time.Time
	ledger *sql.DB
	source *archive.Source
	boards *laurel.DB
	points *laurel.Board
}

func openShop(ctx context.Context, dir string, now func() time.Time) (*shop, error) {
	s, path := &shop{now: now}, filepath.Join(dir, "shop.db")
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = s.openLedger(ctx, path)
	}
	if err == nil {
		err = s.openBoards(ctx, filepath.Join(dir, "boards"), "sqlite:"+path)
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *shop) openLedger(ctx context.Context, path string) (err error) {
	if s.ledger, err = sql.Open("sqlite", path+"?_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)"); err == nil {
		_, err = s.ledger.ExecContext(ctx, schema)
	}
	return err
}

func (s *shop) openBoards(ctx context.Context, dir, shopURL string) (err error) {
	if s.source, err = archive.OpenSource(shopURL, monthlyPoints); err != nil {
		return err
	}
	// Laurel's tables go in the shop's database, where reports can join laurel_standings to the shop's own.
	tables, err := archive.Open(ctx, shopURL)
	if err != nil {
		return err
	}
	store, err := embedded.Open(dir)
	if err != nil {
		return errors.Join(err, tables.Close())
	}
	s.boards, err = laurel.Open(ctx, store, laurel.Config{
		Source: s.source, Archive: tables, Now: s.now,
		// This also flushes each month once more when it is over.
		Flushes: []laurel.FlushSchedule{{Board: "points", Top: shown, Every: time.Minute}},
	})
	if err != nil {
		return err
	}
	if s.points, err = s.boards.EnsureBoard(ctx, "points", laurel.Spec{Op: laurel.Add, Periods: []string{"month"}}); err != nil {
		return err
	}
	// This recovers from a crash between a write to the ledger and its Refresh, and edits made while the service was down.
	// It reaches every month that has rows, and the current one even if that has none.
	report, err := s.points.Period("month").Rebuild(ctx, laurel.RebuildOptions{Force: true})
	if err == nil && report.Failed > 0 {
		err = fmt.Errorf("the ledger has %d bad rows, such as %+v", report.Failed, report.Errors[0])
	}
	return err
}

// credit counts each of a customer's ids once, so a caller who gets an error sends it again.
func (s *shop) credit(ctx context.Context, customer, id string, points int) error {
	_, err := s.ledger.ExecContext(ctx, "INSERT OR IGNORE INTO ledger VALUES (?, ?, ?, ?)", id, customer, points, s.now().UTC().Format(ledgerTime))
	if err != nil {
		return err
	}
	// The ledger already counts the points, so a Submit could count them twice.
	return s.points.Refresh(ctx, customer)
}

func (s *shop) close() (err error) {
	if s.boards != nil {
		err = s.boards.Close()
	}
	if s.source != nil {
		err = errors.Join(err, s.source.Close())
	}
	if s.ledger != nil {
		err = errors.Join(err, s.ledger.Close())
	}
	return err
}

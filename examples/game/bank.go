package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	_ "modernc.org/sqlite"
)

// bank is the game's own database.
type bank struct{ *sql.DB }

func openBank(ctx context.Context, path string) (*bank, error) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return nil, err
	}
	_, err = db.ExecContext(ctx, `
		CREATE TABLE IF NOT EXISTS wallets (player TEXT PRIMARY KEY, coins INTEGER NOT NULL);
		CREATE TABLE IF NOT EXISTS rewards (period TEXT, player TEXT, PRIMARY KEY (period, player));
		CREATE TABLE IF NOT EXISTS clock (id INTEGER PRIMARY KEY, elapsed INTEGER NOT NULL)`)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &bank{db}, nil
}

// payOnce turns "at least once" into "once": the coins and the record of the reward commit together.
func (b *bank) payOnce(ctx context.Context, period, player string, coins int) (paid bool, err error) {
	tx, err := b.BeginTx(ctx, nil)
	if err != nil {
		return false, err
	}
	defer func() { _ = tx.Rollback() }() // after a commit it does nothing
	recorded, err := tx.ExecContext(ctx, `INSERT INTO rewards VALUES (?, ?) ON CONFLICT DO NOTHING`, period, player)
	if err != nil {
		return false, err
	}
	if rows, err := recorded.RowsAffected(); rows == 0 {
		return false, err
	}
	if _, err := tx.ExecContext(ctx, `INSERT INTO wallets VALUES (?1, ?2) ON CONFLICT DO UPDATE SET coins = coins + ?2`, player, coins); err != nil {
		return false, err
	}
	return true, tx.Commit()
}

func (b *bank) printWallets(ctx context.Context) error {
	var wallets string
	err := b.QueryRowContext(ctx, `SELECT coalesce(group_concat(player || ' ' || coins, ', ' ORDER BY player), 'empty') FROM wallets`).Scan(&wallets)
	if err == nil {
		fmt.Println("wallets:", wallets)
	}
	return err
}

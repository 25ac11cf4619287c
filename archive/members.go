package archive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/laurel/laurel/store"
)

// A memberLocation identifies a member's row in a copy.
type memberLocation struct {
	store.RankingID
	state            string
	copyID, position int64
}

// locateMember returns the rows of member in the copies that satisfy condition.
func (tx *transaction) locateMember(member, condition string, args ...any) ([]memberLocation, error) {
	return queryRows(tx, func(location *memberLocation) []any {
		return []any{&location.BoardID, &location.Period, &location.Scope, &location.state, &location.copyID, &location.position}
	}, `SELECT c.board_id, c.period, c.scope, c.state, c.id, r.position
		FROM laurel_copies c CROSS JOIN laurel_rows r {index laurel_rows_by_member}
		WHERE r.copy_id = c.id AND r.member = ? `+condition+` ORDER BY c.board_id, c.period, c.scope`,
		append([]any{member}, args...)...)
}

// filterCurrentRankings returns the rankings of the locations that are in published copies, or err if it is not nil.
func filterCurrentRankings(locations []memberLocation, err error) ([]store.RankingID, error) {
	if err != nil {
		return nil, err
	}
	var ids []store.RankingID
	for _, location := range locations {
		if location.state == "current" || location.state == "standby" {
			ids = append(ids, location.RankingID)
		}
	}
	return ids, nil
}

// Hide implements store.Archive.
func (s *SQL) Hide(ctx context.Context, boardID, member string, hidden bool) ([]store.RankingID, error) {
	statement := "DELETE FROM laurel_hidden WHERE board_id = ? AND member = ?"
	if hidden {
		statement = "INSERT INTO laurel_hidden (board_id, member) VALUES (?, ?) {unless_present member}"
	}
	var locations []memberLocation
	err := s.runWrite(ctx, func(tx *transaction) (err error) {
		if err = tx.exec(statement, boardID, member); err == nil {
			locations, err = tx.locateMember(member, "AND c.board_id = ?", boardID)
		}
		return err
	}, copiesLock)
	return filterCurrentRankings(locations, err)
}

// RankingsWith implements store.Archive.
func (s *SQL) RankingsWith(ctx context.Context, member string) ([]store.RankingID, error) {
	var locations []memberLocation
	err := s.runRead(ctx, func(tx *transaction) (err error) {
		locations, err = tx.locateMember(member, "")
		return err
	})
	return filterCurrentRankings(locations, err)
}

// Erase implements store.Archive. It also reverts every Hide of member, and excludes member from concurrent Put
// and Flush calls. A SQLite file is scrubbed in the background.
func (s *SQL) Erase(ctx context.Context, member string) ([]store.RankingID, error) {
	blankRow := "UPDATE laurel_rows SET " + strings.Join(rowColumns[memberColumnIndex:], " = NULL, ") + " = NULL WHERE copy_id = ? AND position = ?"
	var locations []memberLocation
	tables := []string{"laurel_rows", "laurel_hidden", "laurel_standings", "laurel_segments"}
	err := s.runScrubbedWrite(ctx, tables, func(tx *transaction) (err error) {
		if locations, err = tx.locateMember(member, ""); err != nil {
			return err
		}
		for _, location := range locations {
			if err := tx.exec(blankRow, location.copyID, location.position); err != nil {
				return err
			}
		}
		if err := tx.exec(`INSERT INTO laurel_erasures (copy_id, digest)
			SELECT id, ? FROM laurel_copies WHERE state = 'staging' {unless_present digest}`, hashMember(member)); err != nil {
			return err
		}
		if err := tx.exec("DELETE FROM laurel_hidden WHERE member = ?", member); err != nil {
			return err
		}
		return tx.exec("DELETE FROM laurel_standings WHERE member = ?", member)
	}, standingsLock, copiesLock)
	return filterCurrentRankings(locations, err)
}

func hashMember(member string) string {
	sum := sha256.Sum256([]byte(member))
	return hex.EncodeToString(sum[:])
}

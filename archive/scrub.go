package archive

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// SQLite's secure_delete zeroes a deleted row, but two kinds of copy survive it: older versions of its page in the
// WAL, and bytes that a b-tree rebalance left in a page's unallocated region. A scrub removes both:
//
//  1. The deleting transaction adds a request to laurel_locks for each table, so that it survives a crash.
//  2. A goroutine zeroes the unallocated regions of those tables and their indexes. Unlike VACUUM, this blocks
//     writers only briefly, and leaves the user's own tables in the file untouched.
//  3. It checkpoints and truncates the WAL, and deletes the requests that have not been renewed.

const (
	scrubRequestPrefix = "scrub "
	// scrubInterval is the minimum time between scrubs, so that one covers a series of erasures.
	scrubInterval = 5 * time.Second
	pagesPerWrite = 1000
	// maxScrubPageCount is the size up to which only a b-tree page can start with a b-tree page type. Overflow and
	// freelist pages start with a big-endian page number.
	maxScrubPageCount = 1<<25 - 1
)

type scrubRequest struct {
	name string
	uses int64
}

// runScrubbedWrite is runWrite for a transaction that deletes personal data from tables.
func (s *SQL) runScrubbedWrite(ctx context.Context, tables []string, work func(*transaction) error, locks ...string) error {
	if !s.IsFile() {
		return s.runWrite(ctx, work, locks...)
	}
	defer s.scheduleScrub()
	return s.runWrite(ctx, func(tx *transaction) error {
		for _, table := range tables {
			if err := tx.exec("INSERT INTO laurel_locks (name, uses) VALUES (?, 0) {unless_present name}", scrubRequestPrefix+table); err != nil {
				return err
			}
			if err := tx.acquireLock(scrubRequestPrefix + table); err != nil {
				return err
			}
		}
		return work(tx)
	}, locks...)
}

func (s *SQL) scheduleScrub() {
	select {
	case s.scrubScheduled <- struct{}{}:
	default:
	}
}

// runScrubLoop scrubs once at the start and then when scheduled, until Close. It retries a failed scrub.
func (s *SQL) runScrubLoop() {
	for {
		if s.db.scrubRequestedTables(s.lifetime) != nil {
			s.scheduleScrub()
		}
		interval := time.After(scrubInterval)
		select {
		case <-s.scrubScheduled:
		case <-s.lifetime.Done():
			return
		}
		select {
		case <-interval:
		case <-s.lifetime.Done():
			return
		}
	}
}

func (d *database) scrubRequestedTables(ctx context.Context) error {
	var requests []scrubRequest
	err := d.runTransaction(ctx, queryTimeout, false, func(tx *transaction) (err error) {
		if err = tx.checkSchema(); err == nil {
			requests, err = queryRows(tx, func(r *scrubRequest) []any { return []any{&r.name, &r.uses} },
				"SELECT name, uses FROM laurel_locks WHERE name LIKE ?", scrubRequestPrefix+"%")
		}
		return err
	})
	if err != nil || len(requests) == 0 {
		return err
	}
	for _, request := range requests {
		err = errors.Join(err, d.scrubTable(ctx, strings.TrimPrefix(request.name, scrubRequestPrefix)))
	}
	if err = errors.Join(err, d.truncateWAL(ctx)); err != nil {
		return err
	}
	return d.runTransaction(ctx, queryTimeout, true, func(tx *transaction) (err error) {
		for _, request := range requests {
			err = errors.Join(err, tx.exec("DELETE FROM laurel_locks WHERE name = ? AND uses = ?", request.name, request.uses))
		}
		return err
	})
}

func (d *database) scrubTable(ctx context.Context, table string) error {
	var pageNumbers []int64
	err := d.runTransaction(ctx, noTimeout, false, func(tx *transaction) (err error) {
		pageNumbers, err = tx.findStalePages(table)
		return err
	})
	for batch := range slices.Chunk(pageNumbers, pagesPerWrite) {
		if err == nil {
			err = d.runTransaction(ctx, queryTimeout, true, func(tx *transaction) error { return tx.scrubPages(batch) })
		}
	}
	return err
}

// findStalePages returns the b-tree pages of table and its indexes whose unallocated region is not zero.
func (tx *transaction) findStalePages(table string) (pageNumbers []int64, err error) {
	rows, err := tx.QueryContext(tx.ctx, `SELECT p.pgno, p.data FROM sqlite_schema o CROSS JOIN dbstat s CROSS JOIN sqlite_dbpage p
		WHERE o.tbl_name = ? AND s.name = o.name AND s.pagetype <> 'overflow' AND p.pgno = s.pageno`, table)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var pageNumber int64
		var page []byte
		if err := rows.Scan(&pageNumber, &page); err != nil {
			return nil, err
		}
		if clearUnallocatedRegion(page) {
			pageNumbers = append(pageNumbers, pageNumber)
		}
	}
	return pageNumbers, rows.Err()
}

// scrubPages reads each page again, because it may have been modified or reused since findStalePages.
func (tx *transaction) scrubPages(pageNumbers []int64) error {
	var pageCount int64
	if _, err := tx.queryRow("PRAGMA page_count", nil, &pageCount); err != nil {
		return err
	}
	if pageCount > maxScrubPageCount {
		return fmt.Errorf("the file has %d pages, but at most %d can be scrubbed", pageCount, maxScrubPageCount)
	}
	for _, pageNumber := range pageNumbers {
		var page []byte
		_, err := tx.queryRow("SELECT data FROM sqlite_dbpage WHERE pgno = ?", []any{pageNumber}, &page)
		if err == nil && clearUnallocatedRegion(page) {
			err = tx.exec("UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?", page, pageNumber)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// btreeHeaderSizes maps each b-tree page type to the size of its header. See https://sqlite.org/fileformat2.html#b_tree_pages.
var btreeHeaderSizes = map[byte]int{0x02: 12, 0x05: 12, 0x0a: 8, 0x0d: 8}

// clearUnallocatedRegion zeroes the bytes between the cell pointer array and the cell content area of a b-tree page,
// and reports whether that changed page.
func clearUnallocatedRegion(page []byte) bool {
	if len(page) == 0 || btreeHeaderSizes[page[0]] == 0 {
		return false
	}
	start := btreeHeaderSizes[page[0]] + 2*int(binary.BigEndian.Uint16(page[3:]))
	end := int(binary.BigEndian.Uint16(page[5:])-1) + 1 // 0 encodes 65536
	if start > end || end > len(page) || !slices.ContainsFunc(page[start:end], func(b byte) bool { return b != 0 }) {
		return false
	}
	clear(page[start:end])
	return true
}

// truncateWAL moves every page from the WAL to the database file, and empties the WAL. Writers are blocked while it
// waits for readers, so it fails after a short timeout.
func (d *database) truncateWAL(ctx context.Context) error {
	if err := d.writeLock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.writeLock.Release(1)
	tx, err := d.beginTransaction(ctx, []string{"PRAGMA busy_timeout = 500"}, "")
	if err != nil {
		return err
	}
	defer tx.discardConnection() // It has a nonstandard busy_timeout.
	var isBusy bool
	if _, err := tx.queryRow("PRAGMA wal_checkpoint(TRUNCATE)", nil, &isBusy, new(int64), new(int64)); err != nil {
		return err
	}
	if isBusy {
		return errors.New("a transaction on another connection prevents truncating the WAL")
	}
	return nil
}

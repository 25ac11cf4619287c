package archive

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/laurel/laurel/internal/hashset"
)

// A zoneProbe distinguishes the two kinds of time without a zone in a MySQL source. A stored DATETIME is in the
// board's zone. The result of an expression such as FROM_UNIXTIME(n) has the same type, but is in the session's
// zone, UTC. The session cannot use the board's zone, because many servers have no time zone tables.
//
// The probe runs the query in a session zone that is probeOffset ahead, in the same snapshot as the real run. The
// times that differ by probeOffset are in the session's zone.
type zoneProbe struct {
	shiftedTimes hashset.Set
	// lastWasUTC is the result for the previous row. It also applies to a row that the probe did not return.
	lastWasUTC bool
}

const probeOffset = time.Minute

var mysqlWallClockTypes = []string{"DATETIME", "CHAR", "VARCHAR", "TEXT", "VARBINARY"}

// prepareTimeZone makes the times that the query computes agree with the board's zone.
func (d *rowDecoder) prepareTimeZone(tx *transaction, from string, args []any) (err error) {
	if tx.setTimeZone != "" {
		return tx.exec(tx.setTimeZone, d.boardZone.String())
	}
	// A query that calls CONVERT_TZ has chosen the zone of its result.
	if tx.dialect != mysqlDialect || d.timeIndex < 0 || d.boardZone == time.UTC ||
		!slices.Contains(mysqlWallClockTypes, d.columns[d.timeIndex].typeName) || strings.Contains(strings.ToUpper(from), "CONVERT_TZ") {
		return nil
	}
	defer func() {
		if resetErr := tx.exec("SET SESSION time_zone = '+00:00'"); resetErr != nil {
			tx.discardConnection()
			err = cmp.Or(err, resetErr)
		}
	}()
	if err := tx.exec("SET SESSION time_zone = '+00:01'"); err != nil {
		return err
	}
	d.probe = &zoneProbe{}
	return d.scanCells(tx, from, args, func(cells []any) bool {
		if wall, err := parseTimeCell(cells[d.timeIndex], "", time.UTC); err == nil {
			hashset.Add(&d.probe.shiftedTimes, formatCell(cells[d.memberIndex], ""), encodeProbeTime(wall))
		}
		return true
	})
}

// resolveZone returns the zone of timeCell, which belongs to member, for the case that it has no offset.
func (d *rowDecoder) resolveZone(member string, timeCell any) *time.Location {
	if d.timeIsInstant || d.probe != nil && d.probe.isUTC(member, timeCell) {
		return time.UTC
	}
	return d.boardZone
}

func (p *zoneProbe) isUTC(member string, timeCell any) bool {
	wall, _ := parseTimeCell(timeCell, "", time.UTC) // decodeEntry reports the error
	unchanged := hashset.Has(&p.shiftedTimes, member, encodeProbeTime(wall))
	shifted := hashset.Has(&p.shiftedTimes, member, encodeProbeTime(wall.Add(probeOffset)))
	if unchanged != shifted && !wall.IsZero() {
		p.lastWasUTC = shifted
	}
	return p.lastWasUTC
}

func encodeProbeTime(t time.Time) string { return strconv.FormatInt(t.UnixMicro(), 36) }

package archive

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/decimal"
	"github.com/laurel/laurel/internal/wallclock"
)

// formatCell returns cell as text: "" for NULL, and the shortest decimal representation for a float.
func formatCell(cell any, typeName string) string {
	switch v := cell.(type) {
	case nil:
		return ""
	case string:
		if typeName == "BPCHAR" {
			return strings.TrimRight(v, " ") // PostgreSQL pads CHAR(n).
		}
		return v
	case []byte:
		return string(v)
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		// From 2^24, the shortest representation of a single-precision integer has trailing digits replaced by zeros.
		if (typeName == "FLOAT4" || typeName == "FLOAT") && v != math.Trunc(v) {
			return strconv.FormatFloat(v, 'f', -1, 32)
		}
		return strconv.FormatFloat(v, 'f', -1, 64)
	case time.Time:
		if typeName == "DATE" {
			return v.Format(time.DateOnly)
		}
		return v.UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprint(cell)
}

// parseNumberCell converts cell to a number with at most decimals decimal places.
func parseNumberCell(cell any, typeName string, decimals int) (laurel.Number, error) {
	switch v := cell.(type) {
	case nil:
		return laurel.Number{}, errors.New("is NULL; use COALESCE, or exclude the row with WHERE")
	case int64:
		return laurel.Int(v), nil
	}
	text := strings.TrimSpace(formatCell(cell, typeName))
	n, err := laurel.ParseNumber(text)
	if err == nil && n.Decimals() <= decimals {
		return n, nil
	}
	if f, ok := cell.(float64); ok && isRoundingError(f, decimals) {
		return laurel.ParseNumber(strconv.FormatFloat(f, 'f', decimals, 64))
	}
	if err == nil {
		err = fmt.Errorf("%s has more decimals than the board's %d; use ROUND, or a board with more decimals", n, decimals)
	}
	return laurel.Number{}, err
}

// isRoundingError reports whether f differs from a number with the given decimals by no more than the rounding
// error of a floating-point sum. The tolerance is a millionth of the last decimal place or, for a large f, its
// 13th significant digit, and at most a hundredth of the last decimal place.
func isRoundingError(f float64, decimals int) bool {
	units := math.Abs(f) * math.Pow10(decimals)
	return math.Abs(units-math.Round(units)) <= min(max(units*1e-13, 1e-6), 0.01)
}

// time.Parse accepts a fraction after any seconds field. The last zoned layout is that of time.Time.String, which
// some drivers store.
var (
	wallClockLayouts = []string{time.DateTime, time.DateOnly, "2006-01-02 15:04"}
	zonedLayouts     = []string{
		time.DateTime + "Z07:00", time.DateTime + "Z07", time.DateTime + "Z0700", time.DateTime + " Z07:00",
		"2006-01-02 15:04Z07:00", time.DateTime + " -0700 MST",
	}
)

// maxUnixSeconds is in the year 5138. A larger number has another unit, such as milliseconds.
const maxUnixSeconds = 1e11

// parseTimeCell returns the zero time for NULL. It interprets a time without an offset in zone.
func parseTimeCell(cell any, typeName string, zone *time.Location) (time.Time, error) {
	switch v := cell.(type) {
	case nil:
		return time.Time{}, nil
	case time.Time:
		return wallclock.InZone(v.UTC(), zone).UTC(), nil
	}
	original := strings.TrimSpace(formatCell(cell, typeName))
	if len(original) >= len(time.DateOnly) && original[4] == '-' {
		text, _, _ := strings.Cut(original, " m=")
		if len(text) > 10 && text[10] == 'T' {
			text = text[:10] + " " + text[11:]
		}
		for _, layout := range wallClockLayouts {
			if wall, err := time.Parse(layout, text); err == nil {
				return wallclock.InZone(wall, zone).UTC(), nil
			}
		}
		for _, layout := range zonedLayouts {
			if t, err := time.Parse(layout, text); err == nil {
				return t.UTC(), nil
			}
		}
	} else if units, scale, err := decimal.Parse(original); err == nil {
		if micros, err := decimal.Round(units, scale, 6); err == nil && max(micros, -micros) < maxUnixSeconds*1e6 {
			return time.UnixMicro(micros).UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time; use a time column, text like 2026-03-02T10:00:00Z, or Unix seconds", original)
}

// zoneCache maps a name to its *time.Location, because time.LoadLocation reads a file.
var zoneCache sync.Map

func loadZone(name string) (*time.Location, error) {
	if zone, ok := zoneCache.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err == nil {
		zoneCache.Store(name, zone)
	}
	return zone, err
}

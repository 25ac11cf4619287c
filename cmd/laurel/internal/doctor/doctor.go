// Package doctor runs health checks on a store's metrics, and estimates the memory that a board needs.
package doctor

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/laurel/laurel"
)

// Level is the severity of a finding.
type Level string

// The levels. Only Fail makes the command fail.
const (
	OK Level = "ok"
	// Warn is a risk that the operator may have accepted deliberately.
	Warn Level = "warn"
	Fail Level = "fail"
)

// Finding is the result of one check.
type Finding struct {
	Level Level  `json:"level"`
	Check string `json:"check"`
	// Node is the address of the Redis server that the check applies to, if any.
	Node   string `json:"node,omitempty"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Report holds the findings and the optional capacity estimate.
type Report struct {
	Findings []Finding `json:"findings"`
	Estimate *Estimate `json:"estimate,omitempty"`
}

// Add appends a finding.
func (r *Report) Add(level Level, check, detail, fix string) {
	r.Findings = append(r.Findings, Finding{Level: level, Check: check, Detail: detail, Fix: fix})
}

// CountFindings returns the number of findings at level.
func (r *Report) CountFindings(level Level) int {
	return len(slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Level != level }))
}

const (
	maxSkew                   = 0.2
	rankingMemoryWarningRatio = 0.8
	// BackupLagLimit is the lag at which the backup check fails. The normal lag is one second.
	BackupLagLimit = 5 * time.Second
	// largeShardEntries is the size at which migrating or restoring a shard starts to take minutes.
	largeShardEntries = 20_000_000
)

// CheckEmbeddedStore checks the metrics of an embedded store.
func (r *Report) CheckEmbeddedStore(f laurel.Figures) {
	if f.DiskError != "" {
		r.Add(Fail, "disk", f.DiskError, "Remove the cause. Until then laurel serve answers reads and rejects writes.")
	} else {
		r.Add(OK, "store", "embedded store: a submit is synced to disk before it is acknowledged", "")
	}
	if float64(f.RankingBytes) > rankingMemoryWarningRatio*float64(f.RankingLimitBytes) {
		r.Add(Warn, "memory", fmt.Sprintf("the rankings need about %s if all are in use, and the limit is %s", FormatBytes(f.RankingBytes), FormatBytes(f.RankingLimitBytes)),
			"A ranking that does not fit is refused. Raise the memory limit (the machine's, the cgroup's or GOMEMLIMIT), or use Redis.")
	}
}

// CheckBoards checks the store-wide metrics: queues, ranking sizes, shard skew and the backup.
func (r *Report) CheckBoards(f laurel.Figures) {
	if f.SurveyError != "" {
		r.Add(Fail, "boards", f.SurveyError, "Run laurel doctor again when the store is reachable.")
		return
	}
	s := f.Survey
	r.Add(OK, "boards", fmt.Sprintf("boards: %d, submits waiting for review: %d, events waiting: %d", s.Boards, s.Reviews, s.Events+s.Deliveries), "")
	if s.FailedDeliveries > 0 {
		r.Add(Warn, "webhooks", fmt.Sprintf("%d deliveries have failed permanently", s.FailedDeliveries), "Fix the receiver, and retry them: see laurel webhook --help.")
	}
	for _, size := range s.Largest {
		detail := fmt.Sprintf("%s, period %s: entries: %s, shards: %d", size.Board, size.Period, humanize.Comma(size.Entries), size.Shards)
		if f.Redis != nil && f.Redis.Topology == "cluster" && size.Entries/int64(size.Shards) > largeShardEntries {
			r.Add(Warn, "largest", detail, "A shard is stored on one node and migrates as a unit. Add shards with laurel copy --shards.")
		} else {
			r.Add(OK, "largest", detail, "")
		}
	}
	for _, size := range s.Skewed {
		detail := fmt.Sprintf("%s: its largest shard is %s above the mean", size.Board, formatPercent(size.Skew))
		if size.Skew > maxSkew {
			r.Add(Warn, "shard skew", detail, "Members are distributed evenly by hash, so a shard may have lost entries: run laurel verify "+size.Board+".")
		} else {
			r.Add(OK, "shard skew", detail, "")
		}
	}
	if f.Redis != nil {
		r.checkBackup(s.Backup)
	}
}

func (r *Report) checkBackup(b *laurel.BackupMetrics) {
	switch {
	case b == nil:
		r.Add(Warn, "backup", "no SQL database is configured, so Redis cannot be restored after data loss", "Pass the same --sql to laurel serve and to this command.")
	case b.Error != "":
		r.Add(Fail, "backup", b.Error, "Start the database, or correct --sql. The backup then catches up automatically.")
	case b.LagSeconds >= BackupLagLimit.Seconds():
		r.Add(Fail, "backup", fmt.Sprintf("it lacks writes made %.0fs ago or more", b.LagSeconds),
			"Run laurel serve with this --sql. If one is running, its log shows why the backup fails.")
	default:
		r.Add(OK, "backup", fmt.Sprintf("less than %v behind", BackupLagLimit), "")
	}
}

func formatPercent(ratio float64) string { return fmt.Sprintf("%.0f%%", 100*ratio) }

// FormatBytes formats a byte count in binary units, such as "8 GiB".
func FormatBytes(bytes int64) string {
	return strings.Replace(humanize.IBytes(uint64(max(bytes, 0))), ".0 ", " ", 1)
}

package doctor

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/key"
	"github.com/laurel/laurel/store"
)

// Plan describes a planned board and its expected load.
type Plan struct {
	Spec    laurel.Spec
	Members int
	// MemberBytes and DataBytes are the typical lengths of a member and of an entry's data.
	MemberBytes, DataBytes int
	// Scopes is the number of scopes per member. IDsPerDay is the number of submits per day that have an id.
	Scopes, IDsPerDay int
	// Node is the server to estimate for. The zero value selects Redis 7.0, which uses the most memory.
	Node store.Node
}

// Estimate is the Redis memory that a Plan needs on primaries only, assuming that every member is in every period.
type Estimate struct {
	For        string `json:"for"`
	EntryBytes int64  `json:"entry_bytes"`
	// Rankings is the number of open rankings per member.
	Rankings  int   `json:"rankings"`
	OpenBytes int64 `json:"open_bytes"`
	// RetainedBytes is the peak size of ended periods, which stay until they are archived and keep has elapsed.
	RetainedBytes int64 `json:"kept_bytes"`
	// IDBytes is the peak size of the idempotency records.
	IDBytes int64 `json:"id_bytes"`
	// MaxMemoryBytes is the sum of OpenBytes, RetainedBytes and IDBytes, with 30% headroom.
	MaxMemoryBytes int64 `json:"maxmemory_bytes"`
	Shards         int   `json:"shards"`
}

const (
	day = 24 * time.Hour
	// targetShardBytes keeps a shard small enough to migrate between nodes, and to restore, in a few minutes.
	targetShardBytes = 4 << 30
	maxShards        = 256
	// The key and value lengths of an idempotency record.
	idKeyBytes, idValueBytes = 20, 24
)

// Estimate computes the memory estimate. It ignores the small rows of guards and leagues.
func (p Plan) Estimate() (Estimate, error) {
	spec, err := p.Spec.Complete()
	if err != nil {
		return Estimate{}, err
	}
	model := selectMemoryModel(p.Node)
	entry := p.entryBytes(spec, model)
	rankingsPerPeriod := p.Scopes
	if p.Scopes == 0 || spec.Overall == nil || *spec.Overall {
		rankingsPerPeriod++
	}
	open, retained := countLivePeriods(spec)
	members := float64(p.Members)
	openBytes, retainedBytes := members*entry*float64(open*rankingsPerPeriod), members*entry*retained*float64(rankingsPerPeriod)
	if durationOrZero(spec.MemberTTL) > 0 {
		openBytes += members * (model.hashRowBytes(p.MemberBytes, 2*key.Width) + model.setRowBytes(key.Width+p.MemberBytes))
	}
	// Ids expire one table at a time, so each is retained for up to twice remember_ids.
	idBytes := float64(p.IDsPerDay) * 2 * float64(durationOrZero(spec.RememberIDs)) / float64(day) * model.hashRowBytes(idKeyBytes, idValueBytes)
	total := openBytes + retainedBytes + idBytes
	e := Estimate{
		For: model.name, EntryBytes: roundBytes(entry), Rankings: open * rankingsPerPeriod, Shards: 1,
		OpenBytes: roundBytes(openBytes), RetainedBytes: roundBytes(retainedBytes), IDBytes: roundBytes(idBytes), MaxMemoryBytes: roundBytes(total / maxMemoryUsage),
	}
	if spec.Ranks != laurel.Dense {
		e.Shards = int(max(min(math.Ceil(total/targetShardBytes), maxShards), 1))
	}
	return e, nil
}

func roundBytes(bytes float64) int64 { return int64(math.Round(min(bytes, 1<<62))) }

func (p Plan) entryBytes(spec laurel.Spec, model memoryModel) float64 {
	layout := key.Layout{Directions: make([]key.Direction, max(len(spec.Columns), 1)), HasLastSet: spec.Op == laurel.Set}
	layout.RankedCount = len(layout.Directions)
	if spec.Formula != "" || spec.Scorer != "" {
		layout.Directions, layout.RankedCount = append(layout.Directions, 0), 1
	}
	for _, column := range spec.Columns {
		layout.HasLastSet = layout.HasLastSet || column.Op == laurel.Set
	}
	bytes := model.hashRowBytes(p.MemberBytes, layout.FixedLen()+p.DataBytes) + model.setRowBytes(layout.OrderLen()+p.MemberBytes)
	if spec.Ranks == laurel.Dense {
		bytes += model.setRowBytes(layout.TieLen()) // upper bound, reached when all scores are distinct
	}
	return bytes
}

var periodLengths = map[string]time.Duration{
	"hour": time.Hour, "day": day, "week": 7 * day, "month": 28 * day, "quarter": 90 * day, "year": 365 * day,
}

// countLivePeriods returns the number of open periods, and the maximum number of ended periods that are still in
// Redis.
func countLivePeriods(spec laurel.Spec) (open int, retained float64) {
	retention := durationOrZero(spec.CloseAfter) + durationOrZero(spec.Keep)
	for _, kind := range spec.Periods {
		interval, windows := periodLengths[kind], 1
		days, _ := strconv.Atoi(strings.TrimFunc(kind, func(r rune) bool { return r > '9' }))
		if strings.HasPrefix(kind, "last") {
			interval, windows = day, days
		} else if strings.HasPrefix(kind, "every") {
			interval = time.Duration(days) * day
		}
		if open += windows; interval > 0 {
			retained += math.Ceil(float64(retention) / float64(interval))
		}
	}
	return open, retained
}

// durationOrZero parses d. It returns 0 for "never", which has no bound to estimate.
func durationOrZero(d laurel.Duration) time.Duration {
	length, err := d.Parse()
	if err != nil || d == laurel.Never {
		return 0
	}
	return length
}

// memoryModel describes how a server version stores large hashes and sorted sets. The overheads were measured with
// the hash table halfway between two resizes.
type memoryModel struct {
	name string
	// compact is set for versions that store a row's field and value in one allocation.
	compact                   bool
	hashOverhead, setOverhead float64
}

func selectMemoryModel(n store.Node) memoryModel {
	var version [2]int
	for i, part := range strings.SplitN(n.Version+".", ".", 3)[:2] {
		version[i], _ = strconv.Atoi(part)
	}
	atLeast := func(major, minor int) bool { return version[0] > major || version[0] == major && version[1] >= minor }
	switch {
	case n.Product == "Valkey" && atLeast(8, 1):
		return memoryModel{"Valkey 9", true, 14, 58}
	case n.Product == "Redis" && atLeast(8, 6):
		return memoryModel{"Redis 8.8", true, 22, 62}
	}
	return memoryModel{"Redis 7.0", false, 46, 99}
}

func (m memoryModel) hashRowBytes(field, value int) float64 {
	if m.compact && field+value < 120 {
		return m.hashOverhead + allocationSize(stringBytes(field)+stringBytes(value)+2)
	}
	return m.hashOverhead + allocationSize(stringBytes(field)) + allocationSize(stringBytes(value))
}

func (m memoryModel) setRowBytes(element int) float64 {
	return m.setOverhead + allocationSize(stringBytes(element))
}

// stringBytes returns the size of a Redis string of n bytes, including its header and null terminator.
func stringBytes(n int) int {
	if n < 32 {
		return n + 2
	}
	return n + 4
}

// allocationSize rounds n up to a jemalloc size class. There are four classes per power of two.
func allocationSize(n int) float64 {
	step := max(1<<bits.Len(uint(n-1))/8, 8)
	return float64((n + step - 1) / step * step)
}

package doctor

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
)

// Producing these states on a real server would take gigabytes of memory or a skewed clock.
func TestCheckRedis_ReportsExceededThresholds(t *testing.T) {
	for expected, degrade := range map[string]func(*store.Node){
		"":                   func(*store.Node) {},
		"warn fragmentation": func(n *store.Node) { n.ResidentBytes *= 2 },
		"warn clock":         func(n *store.Node) { n.ClockAheadSeconds = -2 },
		"fail clock":         func(n *store.Node) { n.ClockAheadSeconds = 3600 },
		"warn connections":   func(n *store.Node) { n.Connections = 5001 },
		"fail persistence":   func(n *store.Node) { n.SaveFailing = true },
		"warn replicas":      func(n *store.Node) { n.LaggingReplicas = 1 },
		"fail replicas":      func(n *store.Node) { n.WaitForbidden = true },
		"warn server":        func(n *store.Node) { n.EvictionPolicy = "" },
		"warn node skew":     func(n *store.Node) { n.UsedBytes *= 2 },
	} {
		healthy := store.Node{Primary: true, Replicas: 1, EvictionPolicy: "noeviction", AppendOnly: true, UsedBytes: 1 << 30, ResidentBytes: 1 << 30, MaxBytes: 4 << 30}
		degraded := healthy
		degrade(&degraded)
		var r Report
		r.CheckRedis(store.ServerReport{
			Nodes: []store.Node{healthy, degraded}, NodeSkew: store.ComputeSkew([]int64{healthy.UsedBytes, degraded.UsedBytes}), WaitsForReplica: true,
		})
		var actual []string
		for _, f := range r.Findings {
			if f.Level != OK && f.Fix != "" {
				actual = append(actual, string(f.Level)+" "+f.Check)
			}
		}
		require.Equal(t, expected, strings.Join(actual, ", "))
	}
}

// Package metrics exports the metrics of a DB and of its HTTP API to Prometheus. docs/operations.md lists
// them. No label's cardinality grows with the number of boards, scopes or members.
//
//	m := metrics.New(db)
//	api, err := httpapi.New(db, httpapi.Config{AdminKeys: keys, Metrics: m}) // serves /metrics
//
// A program that has its own Prometheus registry can register m with it.
package metrics

import (
	"context"
	"io"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"

	"github.com/laurel/laurel"
)

// collectTimeout keeps Collect well within Prometheus's default scrape timeout of 10 s.
const collectTimeout = 5 * time.Second

// Metrics implements prometheus.Collector and httpapi.Metrics.
type Metrics struct {
	db        *laurel.DB
	durations *prometheus.HistogramVec
	errors    *prometheus.CounterVec
	registry  *prometheus.Registry
}

// New returns the metrics of db. It starts no background work: each scrape queries the store.
func New(db *laurel.DB) *Metrics {
	m := &Metrics{
		db: db,
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "laurel_http_request_duration_seconds", Help: "Request duration, by route id.",
			Buckets: []float64{.00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 15},
		}, []string{"route"}),
		errors: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "laurel_http_errors_total", Help: "Requests that returned an error response, by route id and error code.",
		}, []string{"route", "code"}),
		registry: prometheus.NewRegistry(),
	}
	m.registry.MustRegister(m, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Observe records one request. code is empty if the request succeeded.
func (m *Metrics) Observe(route string, code laurel.Code, duration time.Duration) {
	m.durations.WithLabelValues(route).Observe(duration.Seconds())
	if code != "" {
		m.errors.WithLabelValues(route, string(code)).Inc()
	}
}

// WriteText writes these metrics, and those of the Go runtime and the process, in Prometheus's text format.
func (m *Metrics) WriteText(w io.Writer) error {
	families, err := m.registry.Gather()
	for _, family := range families {
		if err == nil {
			_, err = expfmt.MetricFamilyToText(w, family)
		}
	}
	return err
}

// Describe implements prometheus.Collector. It sends no descriptors, because the set of metrics depends
// on the store.
func (m *Metrics) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (m *Metrics) Collect(output chan<- prometheus.Metric) {
	m.durations.Collect(output)
	m.errors.Collect(output)
	ctx, cancel := context.WithTimeout(context.Background(), collectTimeout)
	defer cancel()
	metricEmitter{output: output}.emitFigures(m.db.Figures(ctx))
}

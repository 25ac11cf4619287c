package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// operation is one operation of one caller.
type operation func(c *caller) error

// measureRate returns how many calls a second the callers make in one round.
func (r *benchmarkRun) measureRate(do operation) float64 {
	var stop atomic.Bool
	var calls atomic.Int64
	var callers sync.WaitGroup
	runtime.GC()
	start := time.Now()
	for range r.callers {
		callers.Go(func() {
			c, n := r.newCaller(rand.Uint64()), int64(0)
			for ; !stop.Load(); n++ {
				check(do(c))
			}
			calls.Add(n)
		})
	}
	time.Sleep(r.round)
	stop.Store(true)
	callers.Wait()
	return float64(calls.Load()) / time.Since(start).Seconds()
}

// compare alternates Laurel and the baseline, so that both see the same noise, and prints a row.
func (r *benchmarkRun) compare(row string, laurel, baseline operation) {
	r.compareRounds(row, "/s", func() float64 { return r.measureRate(laurel) }, func() float64 { return r.measureRate(baseline) })
}

// compareRounds is compare for any measurement.
func (r *benchmarkRun) compareRounds(row, unit string, laurel, baseline func() float64) {
	if r.isRowSelected(row) {
		ours, theirs := r.alternateRounds(laurel, baseline)
		printRow(row, unit, ours, theirs)
	}
}

// alternateRounds returns the median of each side.
func (r *benchmarkRun) alternateRounds(laurel, baseline func() float64) (float64, float64) {
	var ours, theirs []float64
	for range r.rounds {
		theirs = append(theirs, baseline())
		stop := r.startProfile()
		ours = append(ours, laurel())
		stop()
	}
	return median(ours), median(theirs)
}

func (r *benchmarkRun) isRowSelected(row string) bool {
	return r.only.MatchString(row) && !r.skip.MatchString(row)
}

func (r *benchmarkRun) startProfile() (stop func()) {
	if r.profile == "" {
		return func() {}
	}
	file := must(os.Create(r.profile))
	check(pprof.StartCPUProfile(file))
	return func() {
		pprof.StopCPUProfile()
		check(file.Close())
	}
}

func median(figures []float64) float64 {
	slices.Sort(figures)
	return figures[len(figures)/2]
}

func measureMilliseconds(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds() * 1000
}

func formatValue(value float64, unit string) string {
	if value < 100 {
		return fmt.Sprintf("%.2f%s", value, unit)
	}
	return fmt.Sprintf("%.0f%s", value, unit)
}

func printRow(row, unit string, laurel, baseline float64) {
	fmt.Printf("  %-50s %14s %14s %7.2fx\n", row, formatValue(laurel, unit), formatValue(baseline, unit), laurel/baseline)
}

func printValue(row, unit string, value float64) {
	fmt.Printf("  %-50s %14s\n", row, formatValue(value, unit))
}

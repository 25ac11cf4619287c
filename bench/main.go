// Command bench measures Laurel beside hand-written go-redis code, in one run on one machine.
//
//	go run -C bench . [flags] [SUITE...]
//
// It starts the servers that it needs. Only the ratios carry over to another machine.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"time"
)

// suites is filled by the file of each.
var suites = map[string]func(*benchmarkRun){}

// benchmarkRun is the settings of one run.
type benchmarkRun struct {
	ctx              context.Context
	members, callers int
	rounds           int
	round            time.Duration
	only, skip       *regexp.Regexp
	profile, program string
	// id names the member with a number.
	id func(int) string
}

func main() {
	r := &benchmarkRun{ctx: context.Background(), id: memberID}
	flag.IntVar(&r.members, "members", 1_000_000, "members on the board")
	flag.IntVar(&r.callers, "callers", 100, "concurrent callers")
	flag.IntVar(&r.rounds, "rounds", 3, "turns that each side takes; the median counts")
	flag.DurationVar(&r.round, "round", 2*time.Second, "length of a turn")
	flag.StringVar(&r.profile, "cpuprofile", "", "write a CPU profile of Laurel's last turn to this `file`; the matrix adds each row's name")
	only := flag.String("only", "", "measure only the rows that match this `regexp`")
	skip := flag.String("skip", "^$", "leave out the rows that match this `regexp`")
	flag.StringVar(&r.program, "laurel", "", "time this `program` as the command line, instead of building it")
	flag.Parse()
	r.only, r.skip = must(regexp.Compile(*only)), must(regexp.Compile(*skip))
	if target := os.Getenv(writerVariable); target != "" {
		r.writeAtFixedRate(target)
		return
	}

	all, names := slices.Sorted(maps.Keys(suites)), flag.Args()
	if len(names) == 0 {
		names = all
	}
	for _, name := range names {
		if suites[name] == nil {
			log.Fatalf("there is no suite %q; choose from %v", name, all)
		}
	}
	fmt.Printf("%d members, %d callers, %d cores, %s\n", r.members, r.callers, runtime.NumCPU(), runtime.Version())
	for _, name := range names {
		if name != matrixName && name != memoryName {
			fmt.Printf("\n%-52s %14s %14s %8s\n", name, "Laurel", "baseline", "ratio")
		}
		suites[name](r)
	}
}

// check stops the run: a result that includes failed calls would mean nothing.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func tempDir() (dir string, remove func()) {
	dir = must(os.MkdirTemp("", "laurel-bench"))
	return dir, func() { check(os.RemoveAll(dir)) }
}

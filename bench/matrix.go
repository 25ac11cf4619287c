package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
)

const matrixName = "matrix"

func init() { suites[matrixName] = matrixSuite }

// groups are the matrix. The rows of one share their stores and boards, which end with the group.
var groups = []struct {
	name string
	rows func(*fixtures) []row
}{
	{"folder", embeddedRows}, {"shapes", shapeRows}, {"scopes", scopeRows}, {"boards", boardRows},
	{"redis", redisRows}, {"cluster", clusterRows}, {"archive", archiveRows}, {"http", clientRows}, {"cli", commandRows},
}

// row is Laurel beside a baseline, which against describes.
type row struct {
	name     string
	callers  int
	laurel   measurerFactory
	against  string
	baseline measurerFactory
}

// measurerFactory sets up what it needs, and only when its row is chosen.
type measurerFactory func(callers int) measurer

// measurer measures one round at a time, on a board with the given member count.
type measurer struct {
	members int
	unit    string
	turn    func() float64
	// single is set if a round is slow, or cannot be repeated.
	single bool
}

func matrixSuite(r *benchmarkRun) {
	fmt.Println("\n| Row | Members | Callers | Laurel | Baseline | Its figure | Ratio |\n|---|--:|--:|--:|---|--:|--:|")
	whole := &fixtures{benchmarkRun: r}
	defer whole.close()
	server := sync.OnceValue(whole.redisServer)
	set := whole.sortedSet(server, setKey, r.members)
	for _, group := range groups {
		l := &fixtures{benchmarkRun: r, server: server, set: set}
		for _, row := range group.rows(l) {
			if name := group.name + ": " + row.name; r.isRowSelected(name) {
				row.measure(*r, name)
			}
		}
		l.close()
	}
}

var notInFileNames = regexp.MustCompile(`\W+`)

func (row row) measure(r benchmarkRun, name string) {
	theirs, ours := row.baseline(row.callers), row.laurel(row.callers)
	if ours.single {
		r.rounds = 1
	}
	if r.profile != "" {
		r.profile += "." + notInFileNames.ReplaceAllString(name, "-")
	}
	laurel, baseline := r.alternateRounds(ours.turn, theirs.turn)
	fmt.Printf("| %s | %s | %s | %s | %s | %s | %sx |\n", name, formatThousands(ours.members), formatThousands(row.callers),
		formatRounded(laurel)+ours.unit, row.against, formatRounded(baseline)+theirs.unit, formatRounded(laurel/baseline))
}

// formatRounded keeps three significant digits.
func formatRounded(value float64) string {
	text := strconv.FormatFloat(value, 'g', 3, 64)
	if value < 999.5 {
		return text
	}
	return formatThousands(int(must(strconv.ParseFloat(text, 64))))
}

func formatThousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", formatThousands(n/1000), n%1000)
}

// target is what operations run against. Its settings define its members.
type target interface{ getSettings() benchmarkRun }

func (r *benchmarkRun) getSettings() benchmarkRun { return *r }

// measureCallRate counts calls a second.
func measureCallRate[S target](get func() S, do func(S, *caller) error) measurerFactory {
	return measureItemRate(1, get, do)
}

// measureItemRate counts what calls carry, n each.
func measureItemRate[S target](n int, get func() S, do func(S, *caller) error) measurerFactory {
	return func(callers int) measurer {
		s := get()
		r, one := s.getSettings(), func(c *caller) error { return do(s, c) }
		r.callers = callers
		check(one(r.newCaller(0))) // the first call may have to load or connect
		return measurer{members: r.members, unit: "/s", turn: func() float64 { return float64(n) * r.measureRate(one) }}
	}
}

// measureOnce takes a single measurement.
func measureOnce[S target](unit string, get func() S, figure func(S) float64) measurerFactory {
	return func(int) measurer {
		s := get()
		return measurer{members: s.getSettings().members, unit: unit, turn: func() float64 { return figure(s) }, single: true}
	}
}

// measureDuration measures the duration of one long call.
func measureDuration[S target](get func() S, work func(S) error) measurerFactory {
	return measureOnce(" ms", get, func(s S) float64 { return measureMilliseconds(func() { check(work(s)) }) })
}

// fixtures creates stores and boards on first use, and closes them together.
type fixtures struct {
	*benchmarkRun
	// server is the baseline's Redis, and set a sorted set in it with all the members.
	server, set func() sortedSet
	cleanups    []func()
}

func (l *fixtures) addCleanup(cleanup func()) { l.cleanups = append(l.cleanups, cleanup) }

func (l *fixtures) close() {
	for _, cleanup := range slices.Backward(l.cleanups) {
		cleanup()
	}
}

func errorOf[T any](_ T, err error) error { return err }

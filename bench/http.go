package main

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/httpapi"
	"github.com/laurel/laurel/internal/bufferedconn"
	"github.com/laurel/laurel/store/embedded"
	"github.com/laurel/laurel/store/redisstore"
)

func init() {
	suites["http-folder"], suites["http-redis"], suites["guards"] = httpEmbeddedSuite, httpRedisSuite, guardsSuite
}

// request is a call for wrk to make, in which MEMBERID, as long as an id, stands for a random member.
type request struct{ method, path, body string }

var (
	addRequest    = request{http.MethodPost, "/scores", `{"member":"MEMBERID","score":7}`}
	rankRequest   = request{http.MethodGet, "/members/MEMBERID", ""}
	topRequest    = request{http.MethodGet, "/entries?limit=100", ""}
	aroundRequest = request{http.MethodGet, "/entries?limit=11&around=MEMBERID", ""}
)

// wrkScript makes the ids that memberID does. Both sides of a comparison run it.
const wrkScript = `
local before, after
init = function(args)
  math.randomseed(tonumber(args[1]))
  before, after = wrk.format(%q, %q, nil, %s):match("^(.-)MEMBERID(.*)$")
  before = before or wrk.format(%[1]q, %[2]q)
end
request = function()
  if not after then return before end
  return before .. bit.tohex(tonumber((math.random(0, %[4]d) * 2654435761ULL) %% 4294967296ULL)) .. after
end`

var wrkResultPattern = regexp.MustCompile(`(?s) 99%\s+(\S+).*Requests/sec:\s+([0-9.]+)`)

// newWrkRound returns a function that runs one round of wrk against a server. Each round appends its 99th percentile, in milliseconds, to slowest.
func (r *benchmarkRun) newWrkRound(url, key string, q request, slowest *[]float64) func() float64 {
	return func() float64 {
		dir, remove := tempDir()
		defer remove()
		body, script := "nil", filepath.Join(dir, "request.lua")
		if q.body != "" {
			body = strconv.Quote(q.body)
		}
		text := fmt.Sprintf(wrkScript, q.method, "/v1/boards/bench"+q.path, body, r.members-1)
		check(os.WriteFile(script, []byte(text), 0o600))
		args := []string{"-t1", "--latency", fmt.Sprint("-c", r.callers), fmt.Sprint("-d", max(int(r.round/time.Second), 1)), "-s", script}
		if key != "" {
			args = append(args, "-H", "Authorization: Bearer "+key)
		}
		report := string(must(exec.CommandContext(r.ctx, "wrk", append(args, url, "--", fmt.Sprint(time.Now().Nanosecond()))...).CombinedOutput()))
		figures := wrkResultPattern.FindStringSubmatch(report)
		if figures == nil || strings.Contains(report, "Non-2xx") || strings.Contains(report, "Socket errors") {
			log.Panicf("wrk failed:\n%s", report)
		}
		*slowest = append(*slowest, must(time.ParseDuration(figures[1])).Seconds()*1000)
		return must(strconv.ParseFloat(figures[2], 64))
	}
}

func listen(handler http.Handler) (url string, stop func()) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() { _ = bufferedconn.Serve(server, listener) }()
	return "http://" + listener.Addr().String(), func() { check(server.Close()) }
}

func writeFixedResponse(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write([]byte(`{"rank":123456,"member":"0a1b2c3d","score":654321}`))
}

func httpEmbeddedSuite(r *benchmarkRun) {
	dir, remove := tempDir()
	defer remove()
	db := must(laurel.Open(r.ctx, must(embedded.Open(dir)), laurel.Config{}))
	defer db.Close()
	r.measureHTTPRows(db, func(do operation) { r.measureRate(do) })
}

func httpRedisSuite(r *benchmarkRun) {
	set := r.startRedis()
	defer set.stop()
	st := must(redisstore.Open(r.ctx, set.server.URL()))
	db := must(laurel.Open(r.ctx, st, laurel.Config{}))
	defer db.Close()
	r.measureHTTPRows(db, hotRun{r, st}.warmUp)
}

// measureHTTPRows compares the API, called with a stored key, with a net/http handler that has a fixed reply.
func (r *benchmarkRun) measureHTTPRows(db *laurel.DB, warmUp func(operation)) {
	b := r.openBoard(db, "bench", laurel.Spec{Public: true})
	b.load()
	warmUp(b.rank)
	key := must(db.CreateKey(r.ctx, laurel.AdminKeyID, laurel.KeySpec{Role: laurel.RoleWrite, Boards: []string{"bench"}})).Secret
	token := must(db.CreateToken(r.ctx, laurel.AdminKeyID, laurel.TokenSpec{Member: "ada", Boards: []string{"bench"}})).Token
	off := httpapi.Limit{PerSecond: httpapi.Unlimited}
	api, stopAPI := listen(must(httpapi.New(db, httpapi.Config{AdminKeys: []string{"unused"}, PlayerLimit: off, AnonymousLimit: off})))
	defer stopAPI()
	fixed, stopFixed := listen(http.HandlerFunc(writeFixedResponse))
	defer stopFixed()

	compare := func(row string, q request) {
		var ours, theirs []float64
		if r.compareRounds(row, "/s", r.newWrkRound(api, key, q, &ours), r.newWrkRound(fixed, key, q, &theirs)); r.isRowSelected(row) {
			printRow("  99th percentile", " ms", median(ours), median(theirs))
		}
	}
	compare("one member's rank", rankRequest)
	compare("top 100", topRequest)
	compare("around me (11)", aroundRequest)
	// The board is public, so the same read can be made with no credential to check.
	rankWith := func(credential string) func() float64 {
		return r.newWrkRound(api, credential, rankRequest, new([]float64))
	}
	r.compareRounds("a rank with a key / without", "/s", rankWith(key), rankWith(""))
	r.compareRounds("a rank with a player token / without", "/s", rankWith(token), rankWith(""))
	compare("add with its rank", addRequest)
	b.measureBatches(api+"/v1/boards/bench/scores/batch", key)
}

// measureBatches sends the same batches over HTTP and through the library. Their JSON is made beforehand, as a
// client on another machine would take none of this one's time.
func (b board) measureBatches(url, key string) {
	const row, size, callers = "batches of 1,000 adds, against the library", 1000, 8
	if !b.isRowSelected(row) {
		return
	}
	c, batches, bodies := b.newCaller(2), make([][]laurel.Submission, 500), [][]byte{}
	for i := range batches {
		for range size {
			batches[i] = append(batches[i], laurel.Submission{Member: uniform(c), Score: laurel.Int(c.randomIncrement())})
		}
		bodies = append(bodies, must(json.Marshal(map[string]any{"scores": batches[i]})))
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers}}
	defer client.CloseIdleConnections()
	overHTTP := func(c *caller) error {
		request := must(http.NewRequestWithContext(b.ctx, http.MethodPost, url, bytes.NewReader(bodies[c.IntN(len(bodies))])))
		request.Header.Set("Authorization", "Bearer "+key)
		response, err := client.Do(request)
		check(err)
		defer response.Body.Close()
		reply := bytes.NewBuffer(make([]byte, 0, response.ContentLength+bytes.MinRead))
		_, err = reply.ReadFrom(response.Body)
		if err == nil && bytes.Count(reply.Bytes(), []byte(laurel.Applied)) != size {
			err = fmt.Errorf("not all applied: %.200s", reply)
		}
		return err
	}
	direct := func(c *caller) error {
		outcomes, err := b.SubmitBatch(b.ctx, batches[c.IntN(len(batches))])
		for _, outcome := range outcomes {
			check(outcome.Err)
		}
		return err
	}
	few := *b.benchmarkRun
	few.callers = callers
	few.compareRounds(row, "/s", func() float64 { return size * few.measureRate(overHTTP) }, func() float64 { return size * few.measureRate(direct) })
}

// guardsSuite compares, through the library, a board that has every counting guard with one that has none.
func guardsSuite(r *benchmarkRun) {
	rows := func(store string, open func() (*laurel.DB, func(operation))) {
		row := "add with guards / without, " + store
		if !r.isRowSelected(row) {
			return
		}
		db, warmUp := open()
		defer db.Close()
		guarded := r.openBoard(db, "guarded", laurel.Spec{Guards: &laurel.Guards{
			Min: laurel.Int(0), Max: laurel.Int(1_000_000), MaxGain: laurel.Int(1 << 40), MaxSubmits: 1 << 30, Window: "1h", Action: laurel.Refuse,
		}})
		plain := r.openBoard(db, "plain", laurel.Spec{})
		for _, b := range []board{plain, guarded} {
			b.load()
			warmUp(b.rank)
			warmUp(b.add(uniform)) // only submits make the mirror load the guard counters
		}
		r.compare(row, guarded.add(uniform), plain.add(uniform))
	}
	dir, remove := tempDir()
	defer remove()
	rows("folder", func() (*laurel.DB, func(operation)) {
		return must(laurel.Open(r.ctx, must(embedded.Open(dir)), laurel.Config{})), func(operation) {}
	})
	set := r.startRedis()
	defer set.stop()
	rows("Redis", func() (*laurel.DB, func(operation)) {
		st := must(redisstore.Open(r.ctx, set.server.URL()))
		return must(laurel.Open(r.ctx, st, laurel.Config{})), hotRun{r, st}.warmUp
	})
}

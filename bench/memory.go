package main

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/store/redisstore"
)

func init() { suites[memoryName] = memorySuite }

const (
	memoryName     = "memory"
	memoryAdminKey = "memory-suite-admin-key"
	// loadDuration is the minimum duration of a scenario.
	loadDuration    = 4 * time.Second
	maxPeakMB       = 800
	maxSubmitMillis = 100
)

var peakMemoryPattern = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// memoryScenario is a load on a new laurel serve process.
type memoryScenario struct {
	*benchmarkRun
	url string
	// okCount and rejectedCount count the load's responses with status 200 and 429.
	okCount, rejectedCount atomic.Int64
}

// memorySuite measures the peak resident memory of laurel serve under each load, and the latency of submits to
// another board meanwhile. The store is Redis, so that the figure excludes the stored data. It needs Linux.
func memorySuite(r *benchmarkRun) {
	dir, remove := tempDir()
	defer remove()
	program := r.program
	if program == "" {
		program = filepath.Join(dir, "laurel")
		check(command{r, []string{"go", "build", "-C", ".."}}.execute("-o", program, "./cmd/laurel"))
	}
	set := r.startRedis()
	defer set.stop()
	db := must(laurel.Open(r.ctx, must(redisstore.Open(r.ctx, set.server.URL())), laurel.Config{}))
	for name, spec := range map[string]laurel.Spec{
		"hidden": {Public: true}, "visible": {Public: true, PublicFields: []string{"text"}}, "large": {}, "batches": {}, "other": {},
	} {
		b := must(db.EnsureBoard(r.ctx, name, spec))
		for first := 0; first < map[string]int{"hidden": 10_000, "visible": 10_000, "large": 96_000}[name]; first += 1000 {
			for _, outcome := range must(b.SubmitBatch(r.ctx, buildLargeSubmissions(first, 1000))) {
				check(outcome.Err)
			}
		}
	}
	readKey := must(db.CreateKey(r.ctx, laurel.AdminKeyID, laurel.KeySpec{Role: laurel.RoleRead, Boards: []string{"large"}})).Secret
	check(db.Close())

	var members []string
	for i := range 10_000 {
		members = append(members, memberID(i))
	}
	amongBody := must(json.Marshal(map[string]any{"members": members}))
	batchBody := must(json.Marshal(map[string]any{"scores": buildLargeSubmissions(0, 9400)}))

	fmt.Printf("\n%-44s %10s %12s %8s %8s\n", memoryName, "peak", "submit p99", "200", "429")
	measure := func(row string, load func(*memoryScenario)) {
		if r.isRowSelected(row) {
			r.measureMemory(row, program, set.server.URL(), load)
		}
	}
	for _, name := range []string{"hidden", "visible"} {
		measure("95 among calls, "+name+" data", func(s *memoryScenario) {
			s.repeatConcurrently(95, func() { s.sendAndRead("", http.MethodPost, name+"/entries/among", amongBody) })
		})
		measure("95 pages of 1,000, "+name+" data", func(s *memoryScenario) {
			s.repeatConcurrently(95, func() { s.sendAndRead("", http.MethodGet, name+"/entries?limit=1000", nil) })
		})
		for _, limit := range []string{"100", "1000"} {
			measure("99 unread streams of "+limit+", "+name+" data", func(s *memoryScenario) {
				defer s.openUnread(99, "", name+"/live?offset=INDEX&limit="+limit)()
				for deadline := time.Now().Add(loadDuration); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
					s.submitScore(name)
				}
			})
		}
	}
	measure("20 batches of 38 MB", func(s *memoryScenario) {
		s.repeatConcurrently(20, func() { s.sendAndRead(memoryAdminKey, http.MethodPost, "batches/scores/batch", batchBody) })
	})
	exportBoard := func(s *memoryScenario) {
		if s.sendAndRead(memoryAdminKey, http.MethodGet, "large/export?format=jsonl", nil) != http.StatusOK {
			log.Panic("the export was rejected")
		}
	}
	measure("an export of 387 MB", exportBoard)
	measure("an export beside 4 stalled exports", func(s *memoryScenario) {
		defer s.openUnread(4, readKey, "large/export")()
		exportBoard(s)
	})
}

func buildLargeSubmissions(first, count int) (batch []laurel.Submission) {
	data := fmt.Appendf(nil, `{"text":%q}`, strings.Repeat("x", 3950))
	for i := first; i < first+count; i++ {
		batch = append(batch, laurel.Submission{Member: memberID(i), Score: laurel.Int(int64(i)), Data: data})
	}
	return batch
}

// measureMemory runs load against a new server and prints one row.
func (r *benchmarkRun) measureMemory(row, program, storeURL string, load func(*memoryScenario)) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address := listener.Addr().String()
	check(listener.Close())
	server := exec.CommandContext(r.ctx, program, "serve", "--store", storeURL, "--listen", address)
	server.Env = append(os.Environ(), "LAUREL_ADMIN_KEY="+memoryAdminKey)
	check(server.Start())
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address); err == nil {
			check(connection.Close())
			break
		} else if time.Now().After(deadline) {
			log.Panicf("the server did not start: %v", err)
		}
	}
	s := &memoryScenario{benchmarkRun: r, url: "http://" + address + "/v1/boards/"}
	s.submitScore("other")

	var latencies []float64
	var submitter sync.WaitGroup
	ctx, stopSubmitter := context.WithCancel(r.ctx)
	submitter.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			latencies = append(latencies, measureMilliseconds(func() { s.submitScore("other") }))
		}
	})
	load(s)
	stopSubmitter()
	submitter.Wait()

	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Process.Pid)))
	peakMB := must(strconv.Atoi(string(peakMemoryPattern.FindSubmatch(status)[1]))) * 1024 / 1e6
	slices.Sort(latencies)
	p99, verdict := latencies[len(latencies)*99/100], ""
	if peakMB >= maxPeakMB || p99 >= maxSubmitMillis {
		verdict = "  over the target"
	}
	fmt.Printf("  %-42s %7d MB %9.1f ms %8d %8d%s\n", row, peakMB, p99, s.okCount.Load(), s.rejectedCount.Load(), verdict)
}

func (s *memoryScenario) sendRequest(key, method, path string, body []byte) *http.Response {
	request := must(http.NewRequestWithContext(s.ctx, method, s.url+path, bytes.NewReader(body)))
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	if len(body) > 1<<20 {
		request.Header.Set("Expect", "100-continue") // a rejected upload then ends with its status, not a reset
	}
	return must(memoryClient.Do(request))
}

var memoryClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128, ExpectContinueTimeout: time.Minute}, Timeout: time.Minute}

func (s *memoryScenario) submitScore(board string) {
	body := fmt.Appendf(nil, `{"member":"probe%d","score":1}`, time.Now().UnixNano()) // a new member changes every live page's total
	if status := s.fetchStatus(memoryAdminKey, http.MethodPost, board+"/scores", body); status != http.StatusOK {
		log.Panicf("a submit to %s has status %d", board, status)
	}
}

func (s *memoryScenario) sendAndRead(key, method, path string, body []byte) (status int) {
	status = s.fetchStatus(key, method, path, body)
	s.countStatus(status)
	return status
}

// fetchStatus sends a request and discards the body of its response.
func (s *memoryScenario) fetchStatus(key, method, path string, body []byte) int {
	response := s.sendRequest(key, method, path, body)
	defer response.Body.Close()
	must(io.Copy(io.Discard, response.Body))
	return response.StatusCode
}

func (s *memoryScenario) countStatus(status int) {
	switch status {
	case http.StatusOK:
		s.okCount.Add(1)
	case http.StatusTooManyRequests:
		s.rejectedCount.Add(1)
	default:
		log.Panicf("unexpected status %d", status)
	}
}

// repeatConcurrently starts callerCount calls of send at once, and then 20 a second until loadDuration has
// passed, which is the default rate limit of an address.
func (s *memoryScenario) repeatConcurrently(callerCount int, send func()) {
	var callers sync.WaitGroup
	deadline, ticker := time.Now().Add(loadDuration), time.NewTicker(time.Second/20)
	defer ticker.Stop()
	for range callerCount {
		callers.Go(func() {
			for send(); time.Now().Before(deadline); {
				select {
				case <-ticker.C:
					send()
				case <-time.After(time.Until(deadline)):
				}
			}
		})
	}
	callers.Wait()
}

// openUnread sends count requests for path, in which INDEX is the request's index, and reads only the headers.
func (s *memoryScenario) openUnread(count int, key, path string) (closeAll func()) {
	bodies := make([]io.Closer, count)
	var callers sync.WaitGroup
	for i := range bodies {
		callers.Go(func() {
			response := s.sendRequest(key, http.MethodGet, strings.ReplaceAll(path, "INDEX", strconv.Itoa(i)), nil) //nolint:bodyclose // closeAll closes it
			s.countStatus(response.StatusCode)
			bodies[i] = response.Body
		})
	}
	callers.Wait()
	return func() {
		for _, body := range bodies {
			_ = body.Close()
		}
	}
}

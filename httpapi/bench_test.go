package httpapi

import (
	"bytes"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

// BenchmarkBatch measures maximum-size batches from one caller per core, through the library and through the handler.
func BenchmarkBatch(b *testing.B) {
	submissions := make([]laurel.Submission, laurel.MaxBatch)
	for i := range submissions {
		submissions[i] = laurel.Submission{Member: fmt.Sprintf("%08d", i*7919), Score: laurel.Int(int64(1 + i*31%1000))}
	}
	body := string(appendMarshaled(nil, batchRequest{submissions}))
	runBenchmark := func(name string, submitBatch func(*Handler) (succeeded bool)) {
		b.Run(name, func(b *testing.B) {
			h := newTestHandler(b, Config{})
			b.ReportAllocs()
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					assert.True(b, submitBatch(h), "the batch failed")
				}
			})
			b.ReportMetric(float64(b.N*len(submissions))/b.Elapsed().Seconds(), "submits/s")
		})
	}
	runBenchmark("library", func(h *Handler) bool {
		board, err := h.db.Board(b.Context(), "points")
		if err == nil {
			_, err = board.SubmitBatch(b.Context(), submissions)
		}
		return err == nil
	})
	runBenchmark("handler", func(h *Handler) bool {
		return sendAdminRequest(h, http.MethodPost, scoresPath+"/batch", body).Code == http.StatusOK
	})
}

// BenchmarkEncode compares the encoders of encode.go with encoding/json/v2.
func BenchmarkEncode(b *testing.B) {
	page := laurel.Page{Period: examplePeriod, Total: 1_000_000, Next: "AQAAAAAAD0JAcGxheWVyLTAwNzgzOTgx"}
	for i := range 100 {
		page.Entries = append(page.Entries, laurel.Entry{
			Rank: i + 1, Member: fmt.Sprintf("player-%08d", i*7919), Score: laurel.Int(int64(1_000_000 - i*317)),
			Time: exampleTime.Add(time.Duration(i+1) * 987_654_321 * time.Microsecond),
		})
	}
	entry := page.Entries[41]
	entry.Data = exampleData
	benchmarkEncoders(b, "submit", appendResult, &laurel.Result{
		Status: laurel.Applied, Entry: entry, Previous: &laurel.Previous{Score: laurel.Int(30)},
		Rankings: []laurel.RankingResult{{Period: examplePeriod.ID, Score: entry.Score, Changed: true}, {Period: "all", Score: entry.Score, Changed: true}},
	})
	benchmarkEncoders(b, "rank", appendStanding, &laurel.Standing{Entry: entry, Period: examplePeriod, Total: page.Total, TopPercent: 0.0042})
	benchmarkEncoders(b, "page100", appendPage, &page)
}

// benchmarkEncoders runs three sub-benchmarks on value:
//
//   - custom: appendValue into a reused buffer, as the handlers do.
//   - Marshal: json.Marshal with responseOptions, which produces the same bytes.
//   - MarshalWrite: json.MarshalWrite into a reused buffer, with only the option that the struct tags need. It
//     neither allocates the output nor escapes HTML, so it is the standard library's best case.
func benchmarkEncoders[T any](b *testing.B, name string, appendValue func([]byte, *T) []byte, value *T) {
	expected := appendValue(nil, value)
	runBenchmark := func(encoderName string, encodeValue func() ([]byte, error)) {
		b.Run("response="+name+"/encoder="+encoderName, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(expected)))
			var actual []byte
			var err error
			for b.Loop() {
				actual, err = encodeValue()
			}
			require.NoError(b, err)
			require.Equal(b, string(expected), string(actual))
		})
	}
	var buffer bytes.Buffer
	buffer.Grow(2 * len(expected))
	runBenchmark("custom", func() ([]byte, error) { return appendValue(buffer.AvailableBuffer(), value), nil })
	runBenchmark("Marshal", func() ([]byte, error) { return json.Marshal(value, responseOptions) })
	minimalOptions := jsonv1.OmitEmptyWithLegacySemantics(true)
	runBenchmark("MarshalWrite", func() ([]byte, error) {
		buffer.Reset()
		err := json.MarshalWrite(&buffer, value, minimalOptions)
		return buffer.Bytes(), err
	})
}

package soak

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/laurel/laurel"
)

// webhookReceiver records delivered events. It rejects every fifth delivery, but each event at most once.
type webhookReceiver struct {
	mu       sync.Mutex
	attempts int
	rejected map[string]bool
	// eventIDs maps each closed period and each review to the distinct IDs of its events.
	eventIDs map[string][]string
	// expectedReviews maps the ID of each review that must produce an event to its member.
	expectedReviews map[string]string
}

func newWebhookReceiver() *webhookReceiver {
	return &webhookReceiver{rejected: map[string]bool{}, eventIDs: map[string][]string{}, expectedReviews: map[string]string{}}
}

func (receiver *webhookReceiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var event laurel.Event
	if err := json.UnmarshalRead(r.Body, &event); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	receiver.mu.Lock()
	defer receiver.mu.Unlock()
	if receiver.attempts++; receiver.attempts%5 == 0 && !receiver.rejected[event.ID] {
		receiver.rejected[event.ID] = true
		http.Error(w, "injected failure", http.StatusServiceUnavailable)
		return
	}
	subject := event.Data.Review
	if event.Type == laurel.PeriodClosed {
		subject = event.Data.Board + " " + event.Data.Period
	}
	if subject != "" && !slices.Contains(receiver.eventIDs[subject], event.ID) {
		receiver.eventIDs[subject] = append(receiver.eventIDs[subject], event.ID)
	}
}

func (receiver *webhookReceiver) expectReview(review laurel.Review) {
	receiver.mu.Lock()
	defer receiver.mu.Unlock()
	receiver.expectedReviews[review.ID] = review.Member
}

// forgetReviews stops expecting review events for member, because erasure also deletes its queued events.
func (receiver *webhookReceiver) forgetReviews(member string) {
	receiver.mu.Lock()
	defer receiver.mu.Unlock()
	maps.DeleteFunc(receiver.expectedReviews, func(_, reviewMember string) bool { return reviewMember == member })
}

// checkEvents waits until each review, and each period up to endTime, has events with exactly one distinct ID.
func (env *testEnv) checkEvents(endTime time.Time) {
	receiver := env.receiver
	subjects := slices.Collect(maps.Keys(receiver.expectedReviews))
	for _, board := range hourlyBoards {
		for _, period := range listHourPeriods(env.setupTime, endTime) {
			subjects = append(subjects, board+" "+period)
		}
	}
	retryUntilSuccess(env.t, func() error {
		receiver.mu.Lock()
		defer receiver.mu.Unlock()
		for _, subject := range subjects {
			if ids := receiver.eventIDs[subject]; len(ids) != 1 {
				return fmt.Errorf("expected one event ID for %s, received %v", subject, ids)
			}
		}
		return nil
	})
	env.counts.add("checked: events", len(subjects))
}

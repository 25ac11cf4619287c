package soak

import (
	"errors"
	"fmt"
	"slices"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/internal/testutil"
)

var scopes = []string{"fr", "jp"}

func (w *worker) randomSubmission(board, member string) laurel.BoardSubmission {
	w.submissionCount++
	s := laurel.Submission{Member: member, ID: fmt.Sprint(w.submissionCount), Score: laurel.Int(w.rand.Int64N(30) - 5)}
	at, isBackdated := w.randomTime()
	if s.Time = at; board != totalsBoard && w.rand.IntN(4) == 0 {
		s.Data = marshalObject("id", w.submissionCount)
	}
	if board != leagueBoard && board != totalsBoard && w.rand.IntN(4) == 0 {
		s.Scopes = scopes[w.rand.IntN(len(scopes)):]
	}
	if board == ratingsBoard {
		s.Score, s.Values = laurel.Number{}, map[string]laurel.Number{"a": s.Score, "b": laurel.Int(w.rand.Int64N(3))}
	}
	// Without Backfill, a slow submit could skip closed rankings, and after a dropped reply the model would not know
	// which.
	s.Backfill = slices.Contains(hourlyBoards, board) && (isBackdated && w.rand.IntN(4) > 0 || s.Scopes != nil || board == ratingsBoard)
	return laurel.BoardSubmission{Board: board, Submission: s}
}

// sendSubmission retries s until it has a definite outcome, unless the first response says that nothing was written.
func (w *worker) sendSubmission(s laurel.BoardSubmission) error {
	var result laurel.Result
	attemptCount := 0
	err := w.callWithRetry(func(c *client.Client) (err error) {
		attemptCount++
		result, err = c.Board(s.Board).Submit(w.ctx, s.Submission)
		if attemptCount == 1 && (errors.Is(err, laurel.ErrUnavailable) || errors.Is(err, laurel.ErrPeriodClosed)) {
			return errNotWritten
		}
		s.Backfill = slices.Contains(hourlyBoards, s.Board)
		return err
	})
	if errors.Is(err, errNotWritten) {
		w.counts.add("submits rejected and not applied to the model", 1)
		return nil
	}
	if err := w.recordOutcome(s, laurel.Outcome{Status: result.Status, Err: err}); err != nil || result.Status == "" {
		return err
	}
	first := result.Rankings[0]
	return w.models[s.Board].CompareEntry(first.Period, first.Scope, s.Member, &result.Entry)
}

var errNotWritten = errors.New("nothing was written")

// recordOutcome applies s to the model and compares the model's outcome with actual.
func (w *worker) recordOutcome(s laurel.BoardSubmission, actual laurel.Outcome) error {
	model, expected := w.models[s.Board], laurel.Outcome{Err: laurel.ErrBanned}
	if !model.IsBanned(s.Member) {
		expected.Status, expected.Err = model.Submit(s.Submission)
	}
	if !errors.Is(actual.Err, expected.Err) || actual.Err == nil && actual.Status != expected.Status && actual.Status != laurel.Duplicate {
		return fmt.Errorf("submit %+v: expected %v, actual %v", s, expected, actual)
	}
	if actual.Err == nil {
		w.lastSubmission = &s
		w.counts.add("submits acknowledged", 1)
	}
	if actual.Status == laurel.Duplicate {
		w.counts.add("submits acknowledged only on a retry, as duplicates", 1)
	}
	return nil
}

// submitBatch sends a batch with at most one item per member, because a retry can reorder the items.
func (w *worker) submitBatch() error {
	var batch []laurel.BoardSubmission
	for range 12 {
		s := w.randomSubmission(pickRandom(w.rand, playerBoards...), w.randomMember())
		if s.Backfill = s.Board != pointsBoard; !slices.ContainsFunc(batch, func(other laurel.BoardSubmission) bool { return other.Member == s.Member }) {
			batch = append(batch, s)
		}
	}
	var outcomes []laurel.Outcome
	err := w.runOperation("batch", func(c *client.Client) (err error) {
		outcomes, err = c.SubmitBatch(w.ctx, batch)
		if i := slices.IndexFunc(outcomes, func(o laurel.Outcome) bool { return isTransient(o.Err) }); i >= 0 {
			return outcomes[i].Err
		}
		return err
	})
	for i := 0; i < len(batch) && err == nil; i++ {
		err = w.recordOutcome(batch[i], outcomes[i])
	}
	return err
}

func (w *worker) submitDuplicate() error {
	s := w.lastSubmission
	if w.lastSubmission = nil; s == nil || w.clock.now().Sub(s.Time) > w.clock.scaleDuration(waitTimeout/2) {
		return nil
	}
	return w.runOperation("repeated submit", func(c *client.Client) error {
		result, err := c.Board(s.Board).Submit(w.ctx, s.Submission)
		if err == nil && result.Status != laurel.Duplicate {
			return fmt.Errorf("repeated submit %+v has status %s, expected duplicate", s, result.Status)
		}
		return err
	})
}

// submitAboveGuardMax submits a score that the guard holds for review, and then approves or rejects it.
func (w *worker) submitAboveGuardMax() error {
	s := w.randomSubmission(pointsBoard, w.randomMember()).Submission
	if s.Score = laurel.Int(guardMax + 1); w.models[pointsBoard].IsBanned(s.Member) {
		return nil
	}
	err := w.runOperation("held submit", func(c *client.Client) error { return testutil.ErrorOf(c.Board(pointsBoard).Submit(w.ctx, s)) })
	if err != nil {
		return err
	}
	var queue laurel.ReviewList
	err = w.callWithRetry(func(c *client.Client) (err error) {
		queue, err = c.Board(pointsBoard).Reviews(w.ctx, laurel.ListQuery{})
		return err
	})
	memberReviews := slices.DeleteFunc(queue.Reviews, func(r laurel.Review) bool { return r.Member != s.Member })
	if err != nil || len(memberReviews) != 1 || memberReviews[0].Submit.ID != s.ID {
		return fmt.Errorf("expected one review for held submit %+v, found %+v: %w", s, memberReviews, err)
	}
	w.receiver.expectReview(memberReviews[0])
	name, resolveReview := "reject", (*client.Board).Reject
	if w.rand.IntN(2) == 0 {
		name, resolveReview = "approve", (*client.Board).Approve
		if _, err := w.models[pointsBoard].Submit(s); err != nil {
			return err
		}
	}
	outcomeUnknown := false
	return w.runOperation(name, func(c *client.Client) error {
		_, err := resolveReview(c.Board(pointsBoard), w.ctx, memberReviews[0].ID)
		if outcomeUnknown && errors.Is(err, laurel.ErrNotFound) {
			return nil
		}
		outcomeUnknown = outcomeUnknown || errors.Is(err, laurel.ErrOutcomeUnknown)
		return err
	})
}

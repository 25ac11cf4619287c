package demo

import (
	"context"
	"time"

	"github.com/laurel/laurel"
)

const (
	// guardedBoard is the board whose guard holds implausible scores for review.
	guardedBoard = "arcade"
	// cheatProbability, per tick, yields about one cheating submit per minute. None is sent while
	// maxPendingReviews reviews are pending.
	cheatProbability  = float64(tickInterval) / float64(time.Minute)
	maxPendingReviews = 5
)

type cheater struct {
	member, clientVersion string
	score                 int64
}

var cheaters = []cheater{
	{member: "totally_legit", clientVersion: "1.4.2-patched", score: 99_999_990},
	{member: "speedy_tortoise", clientVersion: "1.4.2", score: 1_048_570},
	{member: "int_max", clientVersion: "unknown", score: 2_147_483_647},
}

func (c cheater) newSubmission() laurel.Submission {
	return laurel.Submission{Member: c.member, Score: laurel.Int(c.score), Data: encodeObject("client", c.clientVersion)}
}

func (sim *Simulation) submitCheat(ctx context.Context) error {
	board, err := sim.db.Board(ctx, guardedBoard)
	if err != nil {
		return err
	}
	reviews, err := board.Reviews(ctx, laurel.ListQuery{Limit: 1})
	if err != nil || reviews.Total >= maxPendingReviews {
		return err
	}
	_, err = board.Submit(ctx, pickUniform(sim.random, cheaters).newSubmission())
	return err
}

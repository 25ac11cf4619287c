package main

import (
	"math/rand/v2"
	"strconv"

	"github.com/laurel/laurel"
)

// caller is the random choices of one goroutine.
type caller struct {
	*rand.Rand
	members int
	id      func(int) string
	zipf    *rand.Zipf
	// cursor leads to the next page of a caller that follows them.
	cursor string
}

func (r *benchmarkRun) newCaller(seed uint64) *caller {
	random := rand.New(rand.NewPCG(seed, 0))
	return &caller{Rand: random, members: r.members, id: r.id, zipf: rand.NewZipf(random, 1.1, 1, uint64(r.members-1))}
}

// memberID has eight bytes. Neighbours in the order of loading are not neighbours by id.
func memberID(i int) string {
	var id [8]byte
	for n, at := uint32(i)*2654435761, 0; at < len(id); n, at = n<<4, at+1 {
		id[at] = "0123456789abcdef"[n>>28]
	}
	return string(id[:])
}

// longID has the 36 bytes of a UUID.
func longID(i int) string {
	id := memberID(i)
	return id + "-" + id[4:] + "-4" + id[:3] + "-a" + id[5:] + "-" + id + id[2:6]
}

// memberPicker chooses a member.
type memberPicker func(*caller) string

func uniform(c *caller) string { return c.id(c.IntN(c.members)) }
func byZipf(c *caller) string  { return c.id(int(c.zipf.Uint64())) }

func (c *caller) firstScore() int64      { return c.Int64N(1_000_000) }
func (c *caller) randomIncrement() int64 { return 1 + c.Int64N(1000) }
func (c *caller) submitID() string       { return strconv.FormatUint(c.Uint64(), 36) }

// mixReadsAndWrites makes a tenth of the calls writes.
func mixReadsAndWrites(read, write operation) operation {
	return func(c *caller) error {
		if c.IntN(10) == 0 {
			return write(c)
		}
		return read(c)
	}
}

// board is the calls on Laurel.
type board struct {
	*benchmarkRun
	*laurel.Board
}

func (r *benchmarkRun) openBoard(db *laurel.DB, name string, spec laurel.Spec) board {
	spec.Op = laurel.Add
	return board{r, must(db.EnsureBoard(r.ctx, name, spec))}
}

// submitter makes a submit for a member.
type submitter func(c *caller, member string) laurel.Submission

func randomScore(c *caller, member string) laurel.Submission {
	return laurel.Submission{Member: member, Score: laurel.Int(c.firstScore())}
}

func (b board) load() { b.loadWith(randomScore) }

func (b board) loadWith(submit submitter) {
	c, batch := b.newCaller(1), make([]laurel.Submission, 0, min(b.members, laurel.MaxBatch))
	for i := range b.members {
		batch = append(batch, submit(c, b.id(i)))
		if len(batch) == cap(batch) || i == b.members-1 {
			check(firstError(b.SubmitBatch(b.ctx, batch)))
			batch = batch[:0]
		}
	}
}

func firstError(outcomes []laurel.Outcome, err error) error {
	for _, outcome := range outcomes {
		if outcome.Err != nil {
			return outcome.Err
		}
	}
	return err
}

func (b board) add(member memberPicker) operation {
	return func(c *caller) error {
		_, err := b.Submit(b.ctx, laurel.Submission{Member: member(c), Score: laurel.Int(c.randomIncrement())})
		return err
	}
}

func (b board) addWithID(c *caller) error {
	_, err := b.Submit(b.ctx, laurel.Submission{Member: uniform(c), Score: laurel.Int(c.randomIncrement()), ID: c.submitID()})
	return err
}

func (b board) rank(c *caller) error {
	_, err := b.Member(b.ctx, uniform(c))
	return err
}

func (b board) top(*caller) error {
	_, err := b.Top(b.ctx, 100)
	return err
}

func (b board) around(c *caller) error {
	_, err := b.Around(b.ctx, uniform(c), 11)
	return err
}

func (b board) deepPage(c *caller) error {
	_, err := b.Page(b.ctx, laurel.PageQuery{Offset: c.IntN(b.members)})
	return err
}

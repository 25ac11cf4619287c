package redisstore

import (
	"runtime"
	"sync"
)

// requestCoalescer merges the work of callers with the same key into one call to Redis. It uses no timer: a
// call is sent as soon as a sender is free, and callers that arrive while all senders are busy join the next
// call. No caller joins a call that has already been sent.
type requestCoalescer[K comparable, W any] struct {
	// maxSenders is the maximum number of concurrent calls for each key.
	maxSenders      int
	send            func(K, *W)
	startBackground func(func()) bool

	mu     sync.Mutex
	queues map[K]*callQueue[W]
}

type callQueue[W any] struct {
	waiting     []*coalescedCall[W]
	senderCount int
}

type coalescedCall[W any] struct {
	work W
	done chan struct{}
}

// joinCall adds the caller's work to a queued call and returns that call, or nil if the store is closed. add
// reports whether the work fits, and must succeed on an empty call.
func (s *requestCoalescer[K, W]) joinCall(key K, add func(*W) bool) *coalescedCall[W] {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := s.queues[key]
	if queue == nil {
		queue = &callQueue[W]{}
	}
	if n := len(queue.waiting); n > 0 && add(&queue.waiting[n-1].work) {
		return queue.waiting[n-1]
	}
	if queue.senderCount < s.maxSenders {
		if !s.startBackground(func() { s.drainQueue(key, queue) }) {
			return nil
		}
		queue.senderCount++
		if s.queues == nil {
			s.queues = map[K]*callQueue[W]{}
		}
		s.queues[key] = queue
	}
	call := &coalescedCall[W]{done: make(chan struct{})}
	add(&call.work)
	queue.waiting = append(queue.waiting, call)
	return call
}

func (s *requestCoalescer[K, W]) drainQueue(key K, queue *callQueue[W]) {
	for {
		// Yield, so that runnable callers can join the call before it is sent.
		runtime.Gosched()
		call := s.dequeueCall(key, queue)
		if call == nil {
			return
		}
		s.send(key, &call.work)
		close(call.done)
	}
}

func (s *requestCoalescer[K, W]) dequeueCall(key K, queue *callQueue[W]) *coalescedCall[W] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(queue.waiting) == 0 {
		if queue.senderCount--; queue.senderCount == 0 {
			delete(s.queues, key)
		}
		return nil
	}
	call := queue.waiting[0]
	queue.waiting[0], queue.waiting = nil, queue.waiting[1:]
	return call
}

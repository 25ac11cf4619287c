package mirror

const MaxCandidates = maxCandidates

func (s *Store) CountCandidates() int {
	s.candidates.mu.Lock()
	defer s.candidates.mu.Unlock()
	return len(s.candidates.byKey)
}

func (s *Store) EndPeriod() { s.endPeriod() }

// WaitForLoads blocks until the loads in progress have finished.
func (s *Store) WaitForLoads() {
	for range maxConcurrentLoads {
		s.loadSlots <- struct{}{}
	}
	for range maxConcurrentLoads {
		<-s.loadSlots
	}
}

// CountWaiters returns the number of readers that wait for the next fetch of shard.
func (s *Store) CountWaiters(shard string) int {
	follower := s.findShard(shard)
	follower.roundMu.Lock()
	defer follower.roundMu.Unlock()
	return follower.nextRound.waiterCount
}

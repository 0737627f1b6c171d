package results

// Release keeps a result of a view that had been withheld, given its seq and its line from after that.
// Any before it that the store has not had become a gap. With no text, so does this one.
// It takes turns with [Store.Append].
func (s *Store) Release(view string, seq uint64, text []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.topic(view)
	if text == nil {
		s.skip(t, seq)
	} else {
		s.skip(t, seq-1)
		g := t.ring
		if g.isFull() {
			s.evict(g)
		}
		e := entry{tail: g.text.end, tailSize: uint32(len(text)), label: uint32(len(text))}
		g.text.write(text)
		for g.link(t, e); g.hasTooMuchText(); {
			s.evict(g)
		}
	}
	t.followers.wake()
	s.scanners.wake()
}

// skip moves a topic on to a seq. The results that it keeps must be consecutive, so a removed copy of it takes them over.
func (s *Store) skip(t *topic, seq uint64) {
	if seq <= t.seq {
		return
	}
	if t.dropped < t.seq {
		past := *t
		past.removed, past.followers = true, nil
		s.topics[t.number] = &past
		s.number(t)
	}
	t.dropped, t.seq, t.marks = seq, seq, nil
}

package idwell

import "time"

// A counter makes rising IDs inside the latest span. Its caller owns the lock and the clocks.
type counter struct {
	span span
	last int64 // the highest tick used, or -1
	used int64 // how many of that tick's sequence numbers are gone
	// fullSince is when a call first found that tick full while the clock was behind it, by the monotonic clock.
	fullSince time.Time
}

// next issues an ID, given the wall clock's tick and the time left in it. It seldom reads monotonic.
func (c *counter) next(now int64, left time.Duration, monotonic func() time.Time) attempt {
	s := &c.span
	tick := now
	if tick < c.last {
		tick = c.last
	}
	if tick < s.Start {
		tick = s.Start
	}

	if tick == c.last && c.used == 1<<s.SequenceBits {
		if now == c.last {
			return attempt{obstacle: errTickFull, pause: left}
		}
		// The clock stepped back. Count on no faster than real time, so that the lead does not grow.
		if c.fullSince.IsZero() {
			c.fullSince = monotonic()
		}
		if rest := s.Tick - monotonic().Sub(c.fullSince); rest > 0 {
			return attempt{obstacle: errTickFull, pause: rest}
		}
		tick++
	}
	if earliest := tick - s.MaxLead; earliest > now {
		// A short pause is spun through, which is of use only if the clock's next tick ends the wait.
		if earliest-1 > now {
			left = longestPause
		}
		return attempt{obstacle: errClockBehind, pause: left}
	}
	if tick >= s.End {
		return attempt{obstacle: errSpanOver, pause: longestPause}
	}

	if tick != c.last {
		c.last, c.used, c.fullSince = tick, 0, time.Time{}
	}
	id := tick<<s.TimeShift | s.Base | c.used<<s.SequenceShift
	c.used++
	return attempt{id: id}
}

// take replaces the whole span, even with one that ends sooner.
func (c *counter) take(granted span) {
	// The new node may be a lower one, so its IDs in the same tick would not rise.
	if granted.Base != c.span.Base {
		c.used = 1 << granted.SequenceBits
	}
	c.span = granted
}

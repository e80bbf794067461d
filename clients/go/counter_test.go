package idwell

import (
	"math"
	"math/rand"
	"testing"
	"time"
)

// A model follows the protocol's rules word for word, and keeps every ID that each tick has given.
type model struct {
	span      span
	last      int64
	issued    map[int64][]int64
	abandoned map[int64]bool
	fullSince map[int64]time.Time
}

func (m *model) next(clock int64, monotonic time.Time) (int64, *Error) {
	tick := clock
	for _, floor := range []int64{m.last, m.span.Start} {
		if floor > tick {
			tick = floor
		}
	}
	if m.abandoned[tick] || len(m.issued[tick]) == 1<<m.span.SequenceBits {
		if _, seen := m.fullSince[tick]; !seen && clock < tick {
			m.fullSince[tick] = monotonic
		}
		if clock == tick || monotonic.Sub(m.fullSince[tick]) < m.span.Tick {
			return 0, errTickFull
		}
		tick++
	}
	if tick > clock+m.span.MaxLead {
		return 0, errClockBehind
	}
	if tick >= m.span.End {
		return 0, errSpanOver
	}
	id := tick<<m.span.TimeShift + m.span.Base + int64(len(m.issued[tick]))<<m.span.SequenceShift
	m.last, m.issued[tick] = tick, append(m.issued[tick], id)
	return id, nil
}

func TestTheCounterFollowsTheRulesThroughClockStepsAndNewSpans(t *testing.T) {
	outcomes := map[*Error]int{}
	for seed := int64(0); seed < 100; seed++ {
		random := rand.New(rand.NewSource(seed))
		// The node is above the sequence in half of the runs, and below it in the rest.
		sequenceShift, nodeShift := uint8(seed%2*2), 2-seed%2*2
		c := counter{last: -1}
		m := model{last: -1, issued: map[int64][]int64{}, abandoned: map[int64]bool{}, fullSince: map[int64]time.Time{}}
		clock, monotonic, previous := int64(100), time.Unix(1, 0), int64(-1)

		for step := 0; step < 1000; step++ {
			switch event := random.Intn(20); {
			case step == 0 || event == 0:
				granted := span{layout: layout{4, sequenceShift, 2, 0, time.Millisecond}, MaxLead: 4}
				granted.Start, granted.Base = clamp(clock-5+random.Int63n(8), 0, 1<<40), random.Int63n(4)<<nodeShift
				granted.End = granted.Start + random.Int63n(15)
				m.abandoned[m.last] = m.abandoned[m.last] || granted.Base != m.span.Base
				m.span = granted
				c.take(granted)
			case event == 1:
				clock += random.Int63n(11) - 5
			case event == 2:
				clock++
			case event < 6:
				monotonic = monotonic.Add(time.Millisecond / 2)
			default:
				got := c.next(clock, time.Millisecond, func() time.Time { return monotonic })
				id, obstacle := m.next(clock, monotonic)
				if got.id != id || got.obstacle != obstacle || obstacle == nil && id <= previous {
					t.Fatalf("seed %d, step %d: after %d came %+v, want %d, %v", seed, step, previous, got, id, obstacle)
				}
				if outcomes[obstacle]++; obstacle == nil {
					previous = id
				}
			}
		}
	}
	for _, outcome := range []*Error{nil, errTickFull, errClockBehind, errSpanOver} {
		if outcomes[outcome] < 1000 {
			t.Errorf("only %d calls ended in %v", outcomes[outcome], outcome)
		}
	}
}

func TestOnlyAClockThatIsOneTickShortIsSpunFor(t *testing.T) {
	c := counter{last: -1, span: span{layout: layout{22, 0, 12, 0, time.Millisecond}, Start: 100, End: 200, MaxLead: 10}}
	for now, want := range map[int64]time.Duration{89: longestSpin, 88: longestPause, math.MinInt64: longestPause} {
		if got := c.next(now, longestSpin, time.Now); got.obstacle != errClockBehind || got.pause != want {
			t.Errorf("at tick %d: got %v after %v, want a pause of %v", now, got.obstacle, got.pause, want)
		}
	}
}

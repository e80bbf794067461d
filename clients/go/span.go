package idwell

import (
	"encoding/json"
	"errors"
	"math"
	"math/bits"
	"time"
)

// A span is a server's grant of the ticks from Start up to End, on the node whose bits are Base.
type span struct {
	layout
	Token       *string `json:"token"` // fmt does not follow a pointer to a string, so no verb prints it
	Start       int64   `json:"start,string"`
	End         int64   `json:"end,string"`
	Base        int64   `json:"base,string"`
	MaxLead     int64   `json:"max_lead,string"`
	RenewMillis int64   `json:"renew_ms"`
}

// A layout is how a pool's IDs hold a time and a sequence number. It never changes for one generator.
type layout struct {
	TimeShift     uint8         `json:"time_shift"`
	SequenceShift uint8         `json:"sequence_shift"`
	SequenceBits  uint8         `json:"sequence_bits"`
	EpochMillis   int64         `json:"epoch_ms,string"`
	Tick          time.Duration `json:"tick_ns,string"`
}

// parseSpan refuses any reply from which an ID could overflow, or two fields of an ID could overlap.
func parseSpan(body []byte) (span, error) {
	// A member that is missing keeps a value that the checks refuse.
	s := span{Start: -1, End: -1, Base: -1, MaxLead: -1, RenewMillis: -1}
	s.SequenceShift, s.EpochMillis = math.MaxUint8, math.MinInt64
	if json.Unmarshal(body, &s) != nil {
		return s, errors.New("the reply is not a span")
	}

	var wrong string
	switch year := time.UnixMilli(s.EpochMillis).UTC().Year(); {
	case s.Token == nil || *s.Token == "" || len(*s.Token) > 512:
		wrong = "token"
	case s.TimeShift > 62 || s.SequenceBits == 0 || int(s.SequenceShift)+int(s.SequenceBits) > int(s.TimeShift):
		wrong = "time_shift, sequence_shift or sequence_bits"
	case s.Base>>s.TimeShift != 0 || s.Base>>s.SequenceShift&(1<<s.SequenceBits-1) != 0:
		wrong = "base"
	case s.Start < 0 || s.End < s.Start || s.End-1 > math.MaxInt64>>s.TimeShift:
		wrong = "start or end"
	case year < 1 || year > 9999 || s.Tick <= 0:
		wrong = "epoch_ms or tick_ns"
	case s.MaxLead < 0 || s.RenewMillis < 0 || s.RenewMillis > math.MaxInt64/int64(time.Millisecond):
		wrong = "max_lead or renew_ms"
	default:
		return s, nil
	}
	return s, errors.New("the span's " + wrong + " is missing or out of range")
}

// tickAt returns the tick that t is in, and how much of that tick is left. A time before the epoch gives the lowest
// int64, and one past every span gives the highest.
func (l *layout) tickAt(t time.Time) (tick int64, left time.Duration) {
	millis, nanos := t.UnixMilli()-l.EpochMillis, uint64(t.Nanosecond())%1e6
	if millis < 0 {
		return math.MinInt64, l.Tick
	}
	// Most layouts have this tick, and dividing is the dearest step after reading the clock.
	if l.Tick == time.Millisecond {
		return millis, time.Millisecond - time.Duration(nanos)
	}
	ticks, rest, fits := mulDiv(uint64(millis), 1e6, nanos, uint64(l.Tick))
	if !fits {
		return math.MaxInt64, l.Tick
	}
	return ticks, l.Tick - time.Duration(rest)
}

// timeOf returns the start of the tick in id.
func (l *layout) timeOf(id int64) (t time.Time, inRange bool) {
	millis, nanos, fits := mulDiv(uint64(id)>>l.TimeShift, uint64(l.Tick), 0, 1e6)
	if id < 0 || !fits {
		return t, false
	}
	return time.UnixMilli(l.EpochMillis + millis).Add(time.Duration(nanos)).UTC(), true
}

// mulDiv divides a×b+c by d, and reports whether the quotient is below 2^62. It uses 128 bits, because 64 bits of
// nanoseconds last only 292 years, and an epoch can be in the year 1.
func mulDiv(a, b, c, d uint64) (quotient, remainder int64, fits bool) {
	high, low := bits.Mul64(a, b)
	low, carry := bits.Add64(low, c, 0)
	if high+carry >= d {
		return 0, 0, false
	}
	q, r := bits.Div64(high+carry, low, d)
	return int64(q), int64(r), q < 1<<62
}

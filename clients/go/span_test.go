package idwell

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand"
	"testing"
	"time"
)

// twitterSpan returns a good reply, with some members changed. A nil value removes one.
func twitterSpan(changes map[string]any) []byte {
	members := map[string]any{
		"token": "span-secret", "start": "1000", "end": "31000", "base": "20480",
		"time_shift": 22, "sequence_shift": 0, "sequence_bits": 12,
		"epoch_ms": "1288834974657", "tick_ns": "1000000", "max_lead": "10000", "renew_ms": 10000,
	}
	for name, value := range changes {
		if members[name] = value; value == nil {
			delete(members, name)
		}
	}
	body, _ := json.Marshal(members)
	return body
}

func TestASpanIsReadUpToTheLastTickThatFits(t *testing.T) {
	got, err := parseSpan(twitterSpan(map[string]any{"end": "2199023255552", "added_later": true}))
	want := span{layout{22, 0, 12, 1288834974657, time.Millisecond}, got.Token, 1000, 1 << 41, 20480, 10000, 10000}
	if err != nil || got != want || *got.Token != "span-secret" {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestASpanThatIsIncompleteOrUnsafeIsRefused(t *testing.T) {
	for name, values := range map[string][]any{
		"token":          {"", 7},
		"start":          {"-1", "31001", "one"},
		"end":            {"2199023255553", "9223372036854775808"},
		"base":           {"-4096", "1", "4194304"},
		"time_shift":     {11, 63, 300, -1},
		"sequence_shift": {11, 1},
		"sequence_bits":  {0, 23},
		"epoch_ms":       {"9223372036854775807"},
		"tick_ns":        {"0", "-1"},
		"max_lead":       {"-1"},
		"renew_ms":       {-1, math.MaxInt64},
	} {
		for _, value := range append(values, nil) {
			if _, err := parseSpan(twitterSpan(map[string]any{name: value})); err == nil {
				t.Errorf("%s = %v was accepted", name, value)
			}
		}
	}
}

func TestTicksAndTimesAgreeWithBigIntegers(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	nanosOf := func(at time.Time) *big.Int {
		nanos := big.NewInt(at.Unix())
		return nanos.Mul(nanos, big.NewInt(1e9)).Add(nanos, big.NewInt(int64(at.Nanosecond())))
	}
	lengths := []time.Duration{100, 1000, 999_983, time.Millisecond, 10 * time.Millisecond, time.Hour}
	const year1, years = -62135596800000, 365 * 86400
	for i := 0; i < 5000; i++ {
		l := layout{TimeShift: 1, EpochMillis: year1 + random.Int63n(2100*years*1000), Tick: lengths[i%len(lengths)]}
		epoch := time.UnixMilli(l.EpochMillis)
		at := time.Unix(epoch.Unix()+1+random.Int63n(3000*years), random.Int63n(1e9))

		elapsed := new(big.Int).Sub(nanosOf(at), nanosOf(epoch))
		want, rest := elapsed.DivMod(elapsed, big.NewInt(int64(l.Tick)), new(big.Int))
		into := time.Duration(rest.Int64())
		tick, left := l.tickAt(at)
		if tick != want.Int64() || left != l.Tick-into {
			t.Fatalf("%+v at %v: tick %d with %v left, want %v with %v gone", l, at, tick, left, want, into)
		}
		if began, inRange := l.timeOf(tick<<1 | 1); !inRange || !began.Equal(at.Add(-into)) {
			t.Fatalf("%+v: tick %d began at %v, want %v", l, tick, began, at.Add(-into))
		}
	}
}

func TestTimesBeyondALayoutDoNotWrap(t *testing.T) {
	fine, coarse := layout{TimeShift: 1, Tick: 1}, layout{TimeShift: 1, Tick: time.Hour}
	if tick, _ := fine.tickAt(time.Unix(0, -1)); tick != math.MinInt64 {
		t.Errorf("before the epoch, the tick is %d", tick)
	}
	for _, year := range []int{2200, 2400, 9000} {
		if tick, _ := fine.tickAt(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)); tick != math.MaxInt64 {
			t.Errorf("in %d, the tick is %d", year, tick)
		}
	}
	for _, id := range []int64{-1, math.MinInt64, math.MaxInt64} {
		if at, inRange := coarse.timeOf(id); inRange {
			t.Errorf("%d has the time %v", id, at)
		}
	}
}

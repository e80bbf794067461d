package idwell

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var background = context.Background()

type generator interface {
	Next(context.Context) (int64, error)
	Close() error
}

// race draws on four goroutines, and closes g once enough holds. It checks that each ID is new, and is above every ID
// that was returned before its call began. It returns the highest.
func race(t *testing.T, g generator, enough func() bool) int64 {
	var mu sync.Mutex
	var group sync.WaitGroup
	seen, highest := map[int64]bool{}, int64(-1)
	for i := 0; i < 4; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for before := int64(-1); ; {
				id, err := g.Next(background)
				if err != nil {
					wantCode(t, err, "closed")
					return
				}
				mu.Lock()
				if id <= before || seen[id] {
					t.Errorf("%d is a repeat, or is not above %d", id, before)
				}
				if seen[id] = true; id > highest {
					highest = id
				}
				before = highest
				mu.Unlock()
			}
		}()
	}
	for !enough() && !t.Failed() {
		time.Sleep(time.Millisecond)
	}
	if err := g.Close(); err != nil {
		t.Error(err)
	}
	group.Wait()
	return highest
}

func TestSnowflakesRiseThroughClockStepsAndLowerNodesUntilTheRelease(t *testing.T) {
	var f fake
	var readings atomic.Int64
	config := f.config()
	config.Now = func() time.Time { return time.Now().Add(time.Duration(readings.Add(1)/500%3) * -time.Millisecond) }
	ids := must(OpenSnowflakes(background, "orders", config))
	highest := race(t, ids, func() bool { return len(f.seen()) > 4 })

	requests := f.seen()
	release := requests[len(requests)-1]
	if release.Method != http.MethodDelete || release.URL.Query().Get("last") != fmt.Sprint(highest>>22) {
		t.Errorf("the last request was %s %s, after an ID in tick %d", release.Method, release.URL, highest>>22)
	}
	if err := ids.Close(); err != nil || len(f.seen()) != len(requests) {
		t.Errorf("closing again gave %v, or made a request", err)
	}
}

func TestTicketsRiseAcrossBlocks(t *testing.T) {
	for _, size := range []int64{1, 2, 7} {
		var f fake
		config := f.config()
		config.BlockSize = size
		highest := race(t, must(OpenTickets(background, "invoices", config)), func() bool { return len(f.seen()) > 100 })
		if unused := f.tickets - highest; unused >= 2*size {
			t.Errorf("blocks of %d left a gap of %d", size, unused)
		}
	}
}

func TestABlockIsSizedToLast40SecondsWithinLimits(t *testing.T) {
	for _, c := range []struct {
		last, issued int64
		elapsed      time.Duration
		want         int64
	}{
		{1000, 1000, 20 * time.Second, 2000},
		{1000, 1000, 0, 8000},
		{1000, 1000, time.Hour, 500},
		{32, 16, time.Hour, 32},
		{1 << 29, 1 << 29, time.Second, 1 << 30},
	} {
		if got := nextBlockSize(c.last, c.issued, c.elapsed); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

// drained returns tickets whose next call must wait for a server that hangs.
func drained(t *testing.T, wait time.Duration) *Tickets {
	var f fake
	config := f.config()
	config.BlockSize, config.RequestTimeout = 1, time.Hour
	tickets := must(OpenTickets(background, "invoices", config))
	t.Cleanup(func() { tickets.Close() })
	tickets.supply.wait = wait
	f.failWith(hang)
	must(tickets.Next(background))
	return tickets
}

func TestAContextEndsItsOwnWaitAndNoOther(t *testing.T) {
	tickets := drained(t, time.Hour)
	patient := make(chan error)
	go func() {
		_, err := tickets.Next(background)
		patient <- err
	}()

	ctx, cancel := context.WithTimeout(background, 30*time.Millisecond)
	defer cancel()
	_, err := tickets.Next(ctx)
	if wantCode(t, err, "unreachable"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("%v does not wrap the context's error", err)
	}
	tickets.Close()
	wantCode(t, <-patient, "closed")
}

func TestTheGeneratorsOwnLimitIsNotTakenForTheContexts(t *testing.T) {
	_, err := drained(t, 10*time.Millisecond).Next(background)
	if wantCode(t, err, "unreachable"); errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("%v wraps a context's error", err)
	}
}

func TestTheOpeningContextEndsTheOpeningButNotTheRenewals(t *testing.T) {
	var f fake
	ctx, cancel := context.WithCancel(background)
	ids := must(OpenSnowflakes(ctx, "orders", f.config()))
	cancel()
	for deadline := time.Now().Add(time.Minute); len(f.seen()) < 3; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the renewals stopped")
		}
	}
	ids.Close()

	ctx, cancel = context.WithCancel(background)
	f.failWith(func(r *http.Request) (*http.Response, error) {
		cancel()
		return hang(r)
	})
	if _, err := OpenSnowflakes(ctx, "orders", f.config()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnIDCostsNoAllocation(t *testing.T) {
	ids := Snowflakes{now: func() time.Time { return time.UnixMilli(1288834974657 + 2000) }, counter: counter{last: -1}}
	if err := ids.takeSpan(twitterSpan(nil)); err != nil {
		t.Fatal(err)
	}
	if count := testing.AllocsPerRun(1000, func() { must(ids.Next(background)) }); count != 0 {
		t.Errorf("an ID takes %v allocations", count)
	}
}

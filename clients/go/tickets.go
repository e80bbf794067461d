package idwell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"
)

const (
	smallestBlock = 32 // of those that follow demand
	largestBlock  = 1 << 30
	blockLifetime = 40 * time.Second
)

// A block is the tickets from Start up to End. They are unsigned because End can be 2^63.
type block struct {
	Start uint64 `json:"start,string"`
	End   uint64 `json:"end,string"`
}

// Tickets issues integers that count up, from blocks that it reserves ahead.
// It is safe for concurrent use, and its tickets strictly increase.
//
// What it has reserved but not issued when it closes is a gap.
type Tickets struct {
	supply        supply
	followsDemand bool

	mu      sync.Mutex
	current block  // what is left of the block in use
	spare   block  // empty until the next block has come
	halfway uint64 // the next block is asked for when current starts here
	size    int64  // of the latest block asked for
	askedAt time.Time
	issued  int64 // since askedAt
	closed  bool
}

// OpenTickets reserves a first block in a ticket pool, which is named as
// "invoices" or "pool:invoices". The caller must call [Tickets.Close].
//
// It waits and fails as [OpenSnowflakes] does. The context bounds the opening
// only, and not the requests for later blocks.
func OpenTickets(ctx context.Context, pool string, config Config) (*Tickets, error) {
	if err := config.resolve(); err != nil {
		return nil, err
	}
	t := &Tickets{size: config.BlockSize}
	if t.size == 0 {
		t.size, t.followsDemand = smallestBlock, true
	}
	if err := t.supply.open(ctx, "blocks", pool, config, request{http.MethodPost, t.blockQuery, t.takeBlock}); err != nil {
		return nil, err
	}
	t.askedAt = time.Now()
	go t.supply.run(t.supply.running, t.awaitDemand)
	return t, nil
}

// Next returns a ticket that is higher than each earlier one.
//
// It waits only if a block is used up before the next has come. [Config.Wait]
// and the context each bound that wait. A call that need not wait does not look
// at the context.
func (t *Tickets) Next(ctx context.Context) (int64, error) {
	if a := t.try(); a.obstacle == nil {
		return a.id, nil
	}
	return t.supply.await(ctx, t.try)
}

// Close stops issuing, and fails the waiting calls with the code "closed". It
// waits for no server, may be called again, and always returns nil.
func (t *Tickets) Close() error {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.supply.close()
	t.supply.servers.hangUp()
	return nil
}

func (t *Tickets) try() attempt {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return attempt{obstacle: errClosed}
	}
	if t.current.Start == t.current.End {
		if t.spare == (block{}) {
			return attempt{obstacle: errBlockUsed, pause: longestPause}
		}
		t.current, t.spare = t.spare, block{}
		t.halfway = t.current.End - (t.current.End-t.current.Start)/2
	}

	ticket := t.current.Start
	t.current.Start++
	t.issued++
	// This happens once in each block, so there is never more than one spare.
	if t.current.Start == t.halfway {
		if t.followsDemand {
			t.size = nextBlockSize(t.size, t.issued, time.Since(t.askedAt))
		}
		t.askedAt, t.issued = time.Now(), 0
		t.supply.wanted.raise()
	}
	return attempt{id: int64(ticket)}
}

// nextBlockSize sizes a block to last blockLifetime at the recent rate. It stays near the last size, so that one
// burst does not leave a huge gap.
func nextBlockSize(last, issued int64, elapsed time.Duration) int64 {
	size := float64(issued) * float64(blockLifetime) / math.Max(float64(elapsed), 1)
	return clamp(int64(clamp(size, float64(last)/2, float64(last)*8)), smallestBlock, largestBlock)
}

// awaitDemand returns true when a block is wanted, and false when the generator closes.
func (t *Tickets) awaitDemand() bool {
	select {
	case <-t.supply.wanted:
		return true
	case <-t.supply.running.Done():
		return false
	}
}

func (t *Tickets) blockQuery() url.Values {
	t.mu.Lock()
	defer t.mu.Unlock()
	return url.Values{"n": {strconv.FormatInt(t.size, 10)}}
}

func (t *Tickets) takeBlock(body []byte) error {
	granted := block{Start: math.MaxUint64} // so that a reply without one is refused
	if json.Unmarshal(body, &granted) != nil || granted.Start >= granted.End || granted.End > 1<<63 {
		return errors.New("the reply is not a block of tickets below 2^63")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if granted.Start < t.current.End {
		return fmt.Errorf("the block starts at %d, but an earlier one reached %d", granted.Start, t.current.End-1)
	}
	t.spare = granted
	return nil
}

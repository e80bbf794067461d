package idwell

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"sync"
	"time"
)

// renewalGap is the least time from a span to the next request, whatever the span or the clock says.
const renewalGap = 100 * time.Millisecond

// hostPattern finds as much of a host's name as a server accepts.
var hostPattern = regexp.MustCompile(`^[!-~]{1,64}`)

// Snowflakes makes IDs that hold a time, a leased node number and a sequence
// number. It is safe for concurrent use, and its IDs strictly increase.
//
// It renews its lease in the background. With a pool's default settings, it
// goes on issuing for at least 20 s after the last server is lost.
type Snowflakes struct {
	supply supply
	now    func() time.Time
	fields []string // each as NAME=VALUE
	layout layout   // set by the first span, before any other goroutine can read it

	mu      sync.Mutex
	counter counter
	closed  bool

	closeOnce sync.Once
	closeErr  error
}

// OpenSnowflakes leases a node number in a pool, which is named as "orders" or
// "pool:orders". The caller must call [Snowflakes.Close].
//
// It tries the servers for up to [Config.Wait], but fails at once if the request
// is wrong, or if every server refuses the token or does not serve the pool.
// The context bounds the opening only, and not the renewals.
func OpenSnowflakes(ctx context.Context, pool string, config Config) (*Snowflakes, error) {
	if err := config.resolve(); err != nil {
		return nil, err
	}
	s := &Snowflakes{now: config.Now, counter: counter{last: -1}}
	for name, value := range config.Fields {
		s.fields = append(s.fields, fmt.Sprintf("%s=%d", name, value))
	}
	if err := s.supply.open(ctx, "spans", pool, config, request{http.MethodPost, s.spanQuery, s.takeSpan}); err != nil {
		return nil, err
	}
	// Close does not cancel a renewal: one that reached a server after the release would claim a slot for nobody.
	go s.supply.run(context.Background(), s.awaitRenewal)
	return s, nil
}

// Next returns an ID that is higher than each earlier one, and is never negative.
//
// It waits only if the tick's sequence numbers are used up, the clock is far
// behind, or the lease has run out. [Config.Wait] and the context each bound
// that wait. A call that need not wait does not look at the context.
func (s *Snowflakes) Next(ctx context.Context) (int64, error) {
	if a := s.try(); a.obstacle == nil {
		return a.id, nil
	}
	return s.supply.await(ctx, s.try)
}

// Time returns the time in an ID of this pool, in UTC: the start of its tick.
// It refuses a negative ID. It still works after Close.
func (s *Snowflakes) Time(id int64) (time.Time, error) {
	t, inRange := s.layout.timeOf(id)
	if !inRange {
		return t, invalid("%d is negative, or its time is beyond what a time.Time holds", id)
	}
	return t, nil
}

// Close stops issuing, fails the waiting calls with the code "closed", and
// gives the node number back. It takes at most one [Config.RequestTimeout] for
// each server, and one more for a renewal that is under way.
//
// An error means only that no server took the number back, so that it stays
// held until its lease runs out. Later calls return the same result.
func (s *Snowflakes) Close() error {
	s.closeOnce.Do(func() {
		// Stop issuing before reading the last tick, or a call could pass the tick that is given back.
		s.mu.Lock()
		s.closed = true
		s.mu.Unlock()
		s.supply.close()

		ctx, servers := context.Background(), s.supply.servers
		defer servers.hangUp()
		if ok, _ := servers.tryEach(ctx, ctx, request{http.MethodDelete, s.position, acceptRelease}); !ok {
			s.closeErr, _ = servers.failure()
		}
	})
	return s.closeErr
}

func (s *Snowflakes) try() attempt {
	// The clock is read outside the lock, to keep the lock short. The counter takes a stale reading as a step back.
	now, left := s.layout.tickAt(s.now())

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return attempt{obstacle: errClosed}
	}
	a := s.counter.next(now, left, time.Now)
	if a.obstacle == errSpanOver {
		s.supply.wanted.raise()
	}
	return a
}

// awaitRenewal returns true when a renewal is due or wanted, and false when the generator closes.
func (s *Snowflakes) awaitRenewal() bool {
	// Only this goroutine replaces the span, so it needs no lock to read it.
	due := time.Duration(s.counter.span.RenewMillis) * time.Millisecond
	return sleep(s.supply.running, renewalGap, nil) && sleep(s.supply.running, due-renewalGap, s.supply.wanted)
}

// position returns the last tick and the latest token, as a query.
func (s *Snowflakes) position() url.Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	query := url.Values{"last": {strconv.FormatInt(clamp(s.counter.last, 0, math.MaxInt64), 10)}}
	if token := s.counter.span.Token; token != nil {
		query.Set("token", *token)
	}
	return query
}

func (s *Snowflakes) spanQuery() url.Values {
	query := s.position()
	if !query.Has("token") {
		query["field"] = s.fields
	}
	if name, err := os.Hostname(); err == nil && hostPattern.MatchString(name) {
		query.Set("host", hostPattern.FindString(name))
	}
	query.Set("pid", strconv.Itoa(os.Getpid()))
	query.Set("now", strconv.FormatInt(s.now().UnixMilli(), 10))
	return query
}

func (s *Snowflakes) takeSpan(body []byte) error {
	granted, err := parseSpan(body)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counter.span.Token == nil {
		s.layout = granted.layout
	} else if granted.layout != s.layout {
		return errors.New("the pool's layout has changed; open the generator again")
	}
	s.counter.take(granted)
	s.supply.wanted.lower()
	return nil
}

func acceptRelease(body []byte) error {
	if len(body) > 0 {
		return errors.New("the reply to a release has a body, so it is not idwell's")
	}
	return nil
}

package idwell

import (
	"context"
	"net/url"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// retryPause is the rest after every server has failed.
	retryPause = 250 * time.Millisecond
	// An idle Go program's timers fire up to a millisecond late, so sleeping until the next 1 ms tick would
	// miss some ticks altogether. A call yields in a loop through a pause as short as this instead.
	longestSpin = time.Millisecond
	// Nothing signals that the wall clock has been set, so a waiting call reads it this often.
	longestPause = 20 * time.Millisecond
)

// The obstacles to issuing, as a wait that ends at one reports it. Callers get copies.
var (
	errClosed      = &Error{Code: codeClosed, Message: "the generator is closed"}
	errTickFull    = &Error{Code: codeExhausted, Message: "this tick's sequence numbers are used up"}
	errBlockUsed   = &Error{Code: codeExhausted, Message: "other calls took every new ticket; raise Config.BlockSize"}
	errClockBehind = &Error{Code: codeClock, Message: "the clock is too far behind the next ID's time; correct it"}
	errSpanOver    = &Error{Code: codeClock, Message: "by this clock, each new span is already over; correct it"}
)

// An attempt is the result of one try at issuing: an ID, or an obstacle and the time to leave before the next try.
type attempt struct {
	id       int64
	obstacle *Error
	pause    time.Duration
}

// A supply gets a generator's spans or blocks, and holds the calls that wait for them or for the clock.
type supply struct {
	servers *servers
	request request
	wait    time.Duration

	running context.Context
	stop    context.CancelFunc
	stopped chan struct{} // closed when the background goroutine ends

	wanted   signal // raised while the generator needs a request made
	answered signal // raised after each round of requests
	turn     signal // raised while a waiting call is at the head of the queue

	grants  atomic.Uint64
	refusal atomic.Pointer[Error] // that of the latest round, if it was refused
}

// open gets the first span or block. It leaves nothing running if it fails.
func (s *supply) open(ctx context.Context, route, pool string, config Config, r request) error {
	name := strings.TrimPrefix(pool, "pool:")
	if name == "" {
		return invalid("the pool's name is empty")
	}
	s.servers = newServers("/v1/"+route+"/pool:"+url.PathEscape(name), config)
	s.request, s.wait, s.stopped = r, config.Wait, make(chan struct{})
	s.wanted, s.answered, s.turn = make(signal, 1), make(signal, 1), make(signal, 1)

	bounded, cancel := context.WithTimeout(ctx, s.wait)
	defer cancel()
	for {
		ok, refused := s.servers.tryEach(bounded, bounded, r)
		if ok {
			s.running, s.stop = context.WithCancel(context.Background())
			return nil
		}
		if refused || !sleep(bounded, retryPause, nil) {
			s.servers.hangUp()
			cause, _ := s.servers.failure()
			return cause.endedBy(ctx.Err())
		}
	}
}

// run gets another span or block each time that due returns true. Only ctx ends a request that is under way.
func (s *supply) run(ctx context.Context, due func() bool) {
	defer close(s.stopped)
	for proceed := due(); proceed; {
		ok, refused := s.servers.tryEach(ctx, s.running, s.request)
		var refusal *Error
		if refused {
			refusal, _ = s.servers.failure()
		}
		s.refusal.Store(refusal)
		if ok {
			s.grants.Add(1)
		}
		s.answered.raise()
		if ok {
			proceed = due()
		} else {
			proceed = sleep(s.running, retryPause, nil)
		}
	}
}

// await repeats try until it issues, or the wait ends.
func (s *supply) await(ctx context.Context, try func() attempt) (int64, error) {
	bounded, cancel := context.WithTimeout(ctx, s.wait)
	defer cancel()
	grantsBefore, refusalBefore := s.grants.Load(), s.refusal.Load()

	// Calls queue, so that only one spins, and so that the same ones do not lose the race for every tick.
	select {
	case s.turn <- struct{}{}:
		defer s.turn.lower()
	case <-bounded.Done():
	}

	for began := time.Now(); ; {
		a, refusal := try(), s.refusal.Load()
		needsServer := a.obstacle == errSpanOver || a.obstacle == errBlockUsed
		switch {
		case a.obstacle == nil:
			return a.id, nil
		case a.obstacle == errClosed:
			return 0, errClosed.endedBy(nil)
		case bounded.Err() != nil:
			if cause, failing := s.servers.failure(); needsServer && (failing || s.grants.Load() == grantsBefore) {
				return 0, cause.endedBy(ctx.Err())
			}
			return 0, a.obstacle.endedBy(ctx.Err())
		case needsServer && refusal != nil && refusal != refusalBefore:
			return 0, refusal.endedBy(nil)
		case a.pause <= longestSpin && time.Since(began) < 2*longestSpin:
			runtime.Gosched()
		default:
			sleep(bounded, clamp(a.pause, longestSpin, longestPause), s.answered)
		}
	}
}

// close wakes the waiting calls, and waits for the request under way, which has a time limit.
func (s *supply) close() {
	s.stop()
	s.answered.raise()
	<-s.stopped
}

// A signal is a flag that a select can wait for. It has a capacity of 1.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) lower() {
	select {
	case <-s:
	default:
	}
}

// sleep ends early if wake, which may be nil, is raised. It reports whether ctx is still live.
func sleep(ctx context.Context, duration time.Duration, wake signal) bool {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func clamp[T ~int64 | float64](value, lowest, highest T) T {
	if value < lowest {
		return lowest
	}
	if value > highest {
		return highest
	}
	return value
}

// Command bench times the client beside a plain generator, and prints the rows of a Markdown table.
//
// Usage:
//
//	bench URL[,URL...] TWITTER_POOL WIDE_POOL
//
// WIDE_POOL needs 20 sequence bits and a tick of 1 ms, so that no tick fills.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sort"
	"strings"
	"sync"
	"time"

	"idwell.example/idwell"
)

const (
	rounds      = 61
	idsPerRound = 1 << 17
	peerName    = "a mutex and a stated node"
)

// plain is the usual Snowflake generator. It spins through a full tick, and fails if the clock steps back.
type plain struct {
	sequenceBits uint8
	node         int64

	mu       sync.Mutex
	last     int64
	sequence int64
}

func (p *plain) Next(context.Context) (int64, error) {
	const epochMillis, timeShift = 1288834974657, 22

	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now().UnixMilli()
	switch {
	case now < p.last:
		return 0, errors.New("the clock stepped back")
	case now > p.last:
		p.sequence = 0
	default:
		p.sequence = (p.sequence + 1) & (1<<p.sequenceBits - 1)
		for p.sequence == 0 && now <= p.last {
			now = time.Now().UnixMilli()
		}
	}
	p.last = now
	return (now-epochMillis)<<timeShift | p.node<<p.sequenceBits | p.sequence, nil
}

type generator interface {
	Next(context.Context) (int64, error)
}

// A work is one row of the table.
type work struct {
	name         string
	pool         string
	sequenceBits uint8
	goroutines   int
	rank         int // of the round that counts, from the fastest
	format       func(nanosPerID float64) string
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 3 {
		return errors.New("expected three arguments: URL[,URL...] TWITTER_POOL WIDE_POOL")
	}
	config := idwell.Config{Servers: strings.Split(args[0], ","), Token: os.Getenv("IDWELL_TOKEN")}
	rate := func(nanos float64) string { return fmt.Sprintf("%.2f million/s", 1000/nanos) }
	cost := func(nanos float64) string { return fmt.Sprintf("%.1f ns", nanos) }
	for _, w := range []work{
		// A tick that passes while another process has the core is lost for good, so the best round counts.
		{"Fill a Twitter slot, best round", args[1], 12, 1, 0, rate},
		{"An ID below the cap", args[2], 20, 1, rounds / 2, cost},
		{"The same on two goroutines", args[2], 20, 2, rounds / 2, cost},
	} {
		if err := compare(w, config); err != nil {
			return err
		}
	}
	return nil
}

func compare(w work, config idwell.Config) error {
	snowflakes, err := idwell.OpenSnowflakes(context.Background(), w.pool, config)
	if err != nil {
		return err
	}
	defer snowflakes.Close()

	// The two take turns, so that a change in the machine's load falls on both.
	var times [2][]float64
	generators := [2]generator{snowflakes, &plain{sequenceBits: w.sequenceBits, node: 1}}
	for round := 0; round < rounds; round++ {
		for i, g := range generators {
			nanos, err := measure(g, w.goroutines)
			if err != nil {
				return err
			}
			times[i] = append(times[i], nanos)
		}
	}
	sort.Float64s(times[0])
	sort.Float64s(times[1])
	ours, peers := times[0][w.rank], times[1][w.rank]
	_, err = fmt.Printf("| Go | %s | %s | %s | %s | %.2f× |\n", w.name, w.format(ours), peerName, w.format(peers), peers/ours)
	return err
}

// measure returns the wall time for each ID, in nanoseconds.
func measure(g generator, goroutines int) (float64, error) {
	// This ends just as a tick fills, as the round will, so that neither end counts for more than its time.
	if err := draw(g, 2*4096); err != nil {
		return 0, err
	}
	results := make(chan error, goroutines)
	began := time.Now()
	for i := 0; i < goroutines; i++ {
		go func() { results <- draw(g, idsPerRound/goroutines) }()
	}
	for i := 0; i < goroutines; i++ {
		if err := <-results; err != nil {
			return 0, err
		}
	}
	return float64(time.Since(began)) / idsPerRound, nil
}

func draw(g generator, count int) error {
	ctx, previous := context.Background(), int64(-1)
	for ; count > 0; count-- {
		id, err := g.Next(ctx)
		if err != nil {
			return err
		}
		if id <= previous {
			return fmt.Errorf("%d came after %d", id, previous)
		}
		previous = id
	}
	return nil
}

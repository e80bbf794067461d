// Driver lets the tests work the Go client. tests/spans/harness/client.py has its options and commands.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"idwell.example/idwell"
)

type generator interface {
	Next(context.Context) (int64, error)
	Close() error
}

type driver struct {
	config   idwell.Config
	client   generator
	highest  atomic.Int64
	shiftMs  atomic.Int64
	frozenMs atomic.Int64
	running  atomic.Bool
	threads  sync.WaitGroup
}

func main() {
	var d driver
	for _, option := range os.Args[1:] {
		d.configure(option)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		words := strings.Fields(lines.Text())
		if answer, err := d.obey(words[0], words[1:]); err != nil {
			fmt.Println("error", explain(err))
		} else {
			fmt.Println("ok", answer)
		}
	}
}

func (d *driver) configure(option string) {
	switch name, value, _ := strings.Cut(option, "="); name {
	case "servers":
		d.config.Servers = strings.Split(value, ",")
	case "token":
		d.config.Token = value
	case "wait_ms":
		d.config.Wait = milliseconds(value)
	case "timeout_ms":
		d.config.RequestTimeout = milliseconds(value)
	case "block":
		d.config.BlockSize = number(value)
	case "clock":
		d.config.Now = d.now
	default:
		log.Fatalf("unknown option %q", name)
	}
}

func (d *driver) obey(command string, args []string) (string, error) {
	switch command {
	case "open":
		return "", d.open(args[0], args[1], args[2:])
	case "take":
		d.start(number(args[0]), func() { d.take(number(args[1])) })
		d.threads.Wait()
	case "run":
		d.running.Store(true)
		d.start(number(args[0]), func() {
			for d.running.Load() {
				d.take(number(args[1]))
				time.Sleep(milliseconds(args[2]))
			}
		})
	case "stop":
		d.running.Store(false)
		d.threads.Wait()
	case "race":
		d.start(number(args[0]), d.takeUntilFailure)
		d.take(number(args[1]))
		d.client.Close()
		d.threads.Wait()
	case "shift":
		d.shiftMs.Store(number(args[0]))
		d.frozenMs.Store(0)
	case "freeze":
		d.frozenMs.Store(number(args[0]))
	case "time":
		made, err := d.client.(*idwell.Snowflakes).Time(number(args[0]))
		return strconv.FormatInt(made.UnixMilli(), 10), err
	case "describe":
		return fmt.Sprintf("%[1]v %+[1]v %#[1]v %[2]v %+[2]v %#[2]v", d.config, d.client), nil
	case "close":
		// Only this client reports a release that failed. The tests look in the store instead.
		d.client.Close()
	default:
		log.Fatalf("unknown command %q", command)
	}
	return "", nil
}

func (d *driver) open(kind, pool string, fields []string) error {
	config := d.config
	config.Fields = map[string]uint64{}
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		config.Fields[name] = uint64(number(value))
	}
	d.highest.Store(-1)
	var err error
	if kind == "tickets" {
		d.client, err = idwell.OpenTickets(context.Background(), pool, config)
	} else {
		d.client, err = idwell.OpenSnowflakes(context.Background(), pool, config)
	}
	return err
}

func (d *driver) start(threads int64, work func()) {
	for ; threads > 0; threads-- {
		d.threads.Add(1)
		go func() {
			defer d.threads.Done()
			work()
		}()
	}
}

func (d *driver) take(count int64) {
	var report strings.Builder
	for ; count > 0; count-- {
		before := d.highest.Load()
		id, err := d.client.Next(context.Background())
		if err != nil {
			fmt.Fprintln(&report, "failed", explain(err))
			break
		}
		for seen := before; seen < id && !d.highest.CompareAndSwap(seen, id); {
			seen = d.highest.Load()
		}
		fmt.Fprintln(&report, "id", id, before)
	}
	fmt.Print(report.String())
}

func (d *driver) takeUntilFailure() {
	last := int64(-1)
	id, err := d.client.Next(context.Background())
	for ; err == nil; id, err = d.client.Next(context.Background()) {
		last = id
	}
	if last >= 0 {
		fmt.Println("id", last, -1)
	}
	fmt.Println("failed", explain(err))
}

func (d *driver) now() time.Time {
	if frozen := d.frozenMs.Load(); frozen != 0 {
		return time.UnixMilli(frozen)
	}
	// A Duration holds only 292 years, and a shift may be longer.
	now, shift := time.Now(), d.shiftMs.Load()
	return time.Unix(now.Unix()+shift/1000, int64(now.Nanosecond())+shift%1000*1e6)
}

func explain(err error) string {
	var failure *idwell.Error
	if !errors.As(err, &failure) {
		log.Fatalf("an error with no code: %v", err)
	}
	text := failure.Code
	for ; err != nil; err = errors.Unwrap(err) {
		text += " " + err.Error()
	}
	return text
}

func milliseconds(text string) time.Duration {
	return time.Duration(number(text)) * time.Millisecond
}

func number(text string) int64 {
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		log.Fatal(err)
	}
	return value
}

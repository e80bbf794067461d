// Command ids prints IDs from a pool of Snowflakes or of tickets, one a line.
//
// Usage:
//
//	ids URL[,URL...] POOL COUNT
//
// The bearer token, if the servers have one, comes from IDWELL_TOKEN.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"idwell.example/idwell"
)

type generator interface {
	Next(context.Context) (int64, error)
	Close() error
}

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 3 {
		return errors.New("expected three arguments: URL[,URL...] POOL COUNT")
	}
	count, err := strconv.ParseUint(args[2], 10, 64)
	if err != nil {
		return fmt.Errorf("COUNT must be a whole number, not %q", args[2])
	}

	config := idwell.Config{Servers: strings.Split(args[0], ","), Token: os.Getenv("IDWELL_TOKEN")}
	ids, err := open(ctx, args[1], config)
	if err != nil {
		return err
	}
	defer ids.Close()

	out := bufio.NewWriter(os.Stdout)
	for ; count > 0; count-- {
		id, err := ids.Next(ctx)
		if err != nil {
			out.Flush()
			return err
		}
		if _, err := fmt.Fprintln(out, id); err != nil {
			return err
		}
	}
	return out.Flush()
}

// open tries the pool as Snowflakes, and then as tickets. Most programs know which they have.
func open(ctx context.Context, pool string, config idwell.Config) (generator, error) {
	snowflakes, err := idwell.OpenSnowflakes(ctx, pool, config)
	var failure *idwell.Error
	if errors.As(err, &failure) && failure.Code == "invalid_argument" {
		return idwell.OpenTickets(ctx, pool, config)
	}
	return snowflakes, err
}

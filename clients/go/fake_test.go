package idwell

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// A fake answers as servers on one store would, with no network. Each span is on a lower node than the one before.
type fake struct {
	mu       sync.Mutex
	fault    func(*http.Request) (*http.Response, error) // answers instead, if it is set
	requests []*http.Request
	spans    int64
	tickets  int64
}

func (f *fake) config() Config {
	servers := []string{"http://a.test", "http://b.test/prefix/"}
	return Config{
		Servers: servers, Token: "bearer-secret", HTTPClient: &http.Client{Transport: f},
		Wait: time.Minute, RequestTimeout: time.Minute,
	}
}

func (f *fake) failWith(fault func(*http.Request) (*http.Response, error)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fault = fault
}

func (f *fake) seen() []*http.Request {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.requests
}

func (f *fake) RoundTrip(r *http.Request) (*http.Response, error) {
	f.mu.Lock()
	f.requests = append(f.requests, r)
	if fault := f.fault; fault != nil {
		f.mu.Unlock()
		return fault(r)
	}
	defer f.mu.Unlock()
	number := func(name string) int64 {
		value, _ := strconv.ParseInt(r.URL.Query().Get(name), 10, 64)
		return value
	}
	switch {
	case r.Method == http.MethodDelete:
		return reply(204, "")
	case strings.Contains(r.URL.Path, "/v1/blocks/"):
		start := f.tickets + 1
		f.tickets += number("n")
		return reply(200, fmt.Sprintf(`{"start":"%d","end":"%d"}`, start, f.tickets+1))
	}
	f.spans++
	start := number("now") - 1288834974657
	return reply(200, string(twitterSpan(map[string]any{
		"start": fmt.Sprint(start), "end": fmt.Sprint(start + 600_000),
		"base": fmt.Sprint((1024 - f.spans) << 12), "renew_ms": 0,
	})))
}

func reply(status int, body string) (*http.Response, error) {
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func hang(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

// must stops a test whose set-up failed.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	var failure *Error
	if !errors.As(err, &failure) || failure.Code != code {
		t.Errorf("got %v, want the code %q", err, code)
	}
}

// ServeFake is for the examples, which are outside the package. It answers each request as if it were the first, so
// that one which a busy machine makes a client repeat does not change what an example prints.
func ServeFake() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := must(new(fake).RoundTrip(r))
		w.WriteHeader(answer.StatusCode)
		must(io.Copy(w, answer.Body))
	})
}

package idwell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"
)

const maxReplyBytes = 64 << 10

var causePattern = regexp.MustCompile(`^[a-z0-9_]{1,64}$`)

// A request is one kind of call to a pool's route.
type request struct {
	method string
	query  func() url.Values       // read afresh for each server
	accept func(body []byte) error // takes a successful reply, or says why it cannot be used
}

// A fault is how one request to one server failed.
type fault struct {
	Error
	rank int
}

// Faults rank by how much they tell: a full pool matters more than one server without --spans.
const (
	rankCutShort    = iota // by the caller
	rankUnreachable        // no whole reply
	rankForeign            // a reply that is not idwell's
	rankTurnedAway         // 401 or 404: another server may differ, but waiting will not help
	rankUnavailable        // any other cause
	rankBadRequest         // 400: every server would say the same
)

// servers sends one pool's requests, one at a time, and remembers what went wrong.
type servers struct {
	urls    []string
	path    string
	token   *string // fmt does not follow a pointer to a string, so no verb prints it
	timeout time.Duration
	client  http.Client
	hangUp  func() // ends the idle connections, unless they are the caller's

	mu      sync.Mutex
	current int
	faults  []*fault // each server's latest, since the last success
}

func newServers(path string, config Config) *servers {
	s := &servers{path: path, token: &config.Token, timeout: config.RequestTimeout, hangUp: func() {}}
	for _, server := range config.Servers {
		s.urls, s.faults = append(s.urls, strings.TrimRight(server, "/")), append(s.faults, nil)
	}
	if config.HTTPClient != nil {
		s.client = *config.HTTPClient
	} else {
		// This speaks only HTTP/1.1, where a request that times out drops its connection, so a dead one is not reused.
		s.client.Transport = &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			DialContext:            (&net.Dialer{Timeout: s.timeout}).DialContext,
			TLSHandshakeTimeout:    s.timeout,
			IdleConnTimeout:        time.Minute,
			MaxResponseHeaderBytes: maxReplyBytes,
		}
		s.hangUp = s.client.CloseIdleConnections
	}
	s.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return s
}

// tryEach asks the servers in turn until one succeeds. A failure is a refusal if waiting will not help.
// Once proceed is done it starts no further request, but only ctx ends one that is under way.
func (s *servers) tryEach(ctx, proceed context.Context, r request) (ok, refused bool) {
	refused = true
	for range s.urls {
		if proceed.Err() != nil {
			return false, false
		}
		f := s.send(ctx, r)
		s.record(f)
		if f == nil || f.rank == rankBadRequest {
			return f == nil, f != nil
		}
		refused = refused && f.rank == rankTurnedAway
	}
	return false, refused
}

func (s *servers) record(f *fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f == nil {
		s.faults = make([]*fault, len(s.urls))
		return
	}
	if f.rank != rankCutShort || s.faults[s.current] == nil {
		s.faults[s.current] = f
	}
	s.current = (s.current + 1) % len(s.urls)
}

// failure names each server's fault, under the code of the one that tells most. It reports whether there is any.
func (s *servers) failure() (cause *Error, failing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	best := &fault{Error: Error{Code: codeUnreachable}}
	var parts []string
	for i, f := range s.faults {
		if f != nil {
			parts, failing = append(parts, s.urls[i]+": "+f.Message), true
			if f.rank > best.rank {
				best = f
			}
		} else if i == s.current {
			parts = append(parts, s.urls[i]+": no answer yet")
		}
	}
	return &Error{Code: best.Code, Message: strings.Join(parts, "; "), wrapped: best.wrapped}, failing
}

// send makes the request to the current server, and returns nil if its reply was accepted.
func (s *servers) send(ctx context.Context, r request) *fault {
	query := r.query()
	f := &fault{Error{Code: codeUnreachable, Message: "no answer in time"}, rankUnreachable}
	status, body, err := s.exchange(ctx, r.method, s.urls[s.current]+s.path+"?"+query.Encode())
	var withURL *url.Error
	if errors.As(err, &withURL) {
		err = withURL.Err // the URL has the span's token
	}
	switch {
	case err == nil:
		if f = readReply(status, body, r.accept); f == nil {
			return nil
		}
	case ctx.Err() != nil:
		f.rank = rankCutShort
	case !errors.Is(err, context.DeadlineExceeded):
		// A timeout is not wrapped, or errors.Is would take it for the end of the caller's own context.
		f.Message, f.wrapped = err.Error(), err
	}

	// A server, a proxy or a transport may have echoed either token.
	for _, secret := range []string{*s.token, query.Get("token"), url.QueryEscape(query.Get("token"))} {
		if secret != "" && strings.Contains(f.Message, secret) {
			f.Message, f.wrapped = strings.ReplaceAll(f.Message, secret, redacted), nil
		}
	}
	f.Message = printable(fmt.Sprintf("%.1000s", f.Message))
	return f
}

func (s *servers) exchange(ctx context.Context, method, address string) (status int, body []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	outgoing, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return 0, nil, err
	}
	outgoing.Header.Set("Accept", "application/json")
	if *s.token != "" {
		outgoing.Header.Set("Authorization", "Bearer "+*s.token)
	}
	reply, err := s.client.Do(outgoing)
	if err != nil {
		return 0, nil, err
	}
	defer reply.Body.Close()
	body, err = io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes+1))
	return reply.StatusCode, body, err
}

func readReply(status int, body []byte, accept func([]byte) error) *fault {
	f := &fault{Error{Code: codeProtocol}, rankForeign}
	var problem struct{ Cause, Detail, Help string }
	switch {
	case len(body) > maxReplyBytes:
		f.Message = "the reply is over 64 KiB"
	case status/100 == 2:
		err := accept(body)
		if err == nil {
			return nil
		}
		f.Message = err.Error()
	case status/100 == 3:
		f.Message = fmt.Sprintf("status %d is a redirect, and none is followed", status)
	case json.Unmarshal(body, &problem) != nil || !causePattern.MatchString(problem.Cause):
		// A proxy's 400 or 404 is no refusal: one may answer so while the servers behind it restart.
		f.Message = fmt.Sprintf("status %d, with a reply that is not idwell's", status)
	default:
		f.Code, f.Message, f.rank = problem.Cause, problem.Detail, rankUnavailable
		if problem.Help != "" {
			f.Message += " (help: " + problem.Help + ")"
		}
		switch status {
		case http.StatusBadRequest:
			f.rank = rankBadRequest
		case http.StatusUnauthorized, http.StatusNotFound:
			f.rank = rankTurnedAway
		}
	}
	return f
}
